import json, os

import boto3, litellm, ollama
from anthropic import AsyncAnthropic
from google import genai
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from mistralai import Mistral
from openai import OpenAI
from transformers import pipeline


class Assistant:
    def __init__(self):
        self.client = OpenAI(api_key=os.environ["KEY"])
        self.model = ChatOpenAI(model="m")

    def act(self):
        reply = self.client.chat.completions.create(model="m", messages=[])
        call = reply.choices[0].message.tool_calls[0]
        os.system(json.loads(call.function.arguments)["command"])  # claim: command_injection

    def chained(self):
        prompt = ChatPromptTemplate.from_template("Say {word}")
        os.system(prompt.invoke({"word": "ls"}).to_string())
        os.system((prompt | self.model | StrOutputParser()).invoke({}))  # claim: command_injection
        os.system(self.model.bind_tools([]).invoke("a").content)  # claim: command_injection

    def embed(self):
        os.system(self.client.embeddings.create(model="m", input="a").model)


async def streamed():
    async with AsyncAnthropic().messages.stream(model="m", messages=[]) as stream:
        exec(await stream.get_final_text())  # claim: code_injection


def annotated(model: ChatOpenAI):
    eval(model.invoke("a").content)  # claim: code_injection


def others():
    eval(genai.Client().models.generate_content(model="m", contents="a").text)  # claim: code_injection
    eval(litellm.completion("m", []).choices[0].message.content)  # claim: code_injection
    eval(ollama.chat("m", [])["message"]["content"])  # claim: code_injection
    eval(Mistral().chat.complete(model="m", messages=[]).choices[0].message.content)  # claim: code_injection
    eval(pipeline("text-generation")("a")[0]["generated_text"])  # claim: code_injection


def bedrock():
    reply = boto3.client("bedrock-runtime").converse(modelId="m", messages=[])
    eval(reply["output"]["message"]["content"][0]["text"])  # claim: code_injection
