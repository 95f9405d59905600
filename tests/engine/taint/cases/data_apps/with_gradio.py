import functools, os
from concurrent.futures import ThreadPoolExecutor

import gradio as gr


def convert(name, size, kind, custom, file, request: gr.Request):
    os.system(f"a {size} {kind}")
    os.system(name)  # claim: command_injection
    os.system(custom)  # claim: command_injection
    os.system(request.headers["a"])  # claim: command_injection
    open(file.name)


gr.Interface(convert, ["text", gr.Slider(), gr.Dropdown(["a"]), gr.Dropdown(["a"], allow_custom_value=True), gr.File()], "text")


def chat(message, history, warmth, style):
    os.system(f"a {warmth}")
    os.system(message)  # claim: command_injection
    os.system(style)  # claim: command_injection


gr.ChatInterface(chat, additional_inputs=[gr.Number(), gr.Textbox()])


class Runner:
    def start(self, values):
        os.system(values[folder])  # claim: command_injection

    def stop(self, signal="TERM"):
        os.system("kill -" + signal)


def with_program(program, progress=gr.Progress(), text=""):
    os.system(program)
    os.system(text)  # claim: command_injection


def in_background(command):
    os.system(command)


with gr.Blocks() as demo:
    folder, count, button, runner = gr.Textbox(), gr.Number(), gr.Button(), Runner()
    button.click(runner.start, {count, folder}).then(runner.stop)
    folder.submit(functools.partial(with_program, "ls"), folder)
    count.change(lambda number: os.system(f"sleep {number}"), count)
    ThreadPoolExecutor().submit(in_background, "ls")

    @gr.on(inputs=[count, folder])
    def changed(number, text):
        os.system(f"sleep {number}")
        os.system(text)  # claim: command_injection

    @button.click(inputs=folder)
    def clicked(text, event: gr.SelectData):
        os.system(text)  # claim: command_injection
        os.system(event.value)  # claim: command_injection


class Page:
    def __init__(self):
        self.size, self.text = gr.Slider(), gr.Textbox()
        self.text.submit(fn=self.run, inputs=[self.size, self.text])

    def run(self, size, text):
        os.system(f"sleep {size}")
        os.system(text)  # claim: command_injection
