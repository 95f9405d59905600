"""Input in a model's instructions, and in the user's own turn."""

import litellm
import ollama
from agents import Agent, Runner
from anthropic import Anthropic
from flask import request
from google import genai
from google.genai import types
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.prompts import ChatPromptTemplate
from openai import OpenAI

client = OpenAI()
TONES = {"short": "Be brief.", "long": "Be thorough."}


def instructed():
    a = request.args["a"]
    rules = [{"role": "developer", "content": [{"type": "text", "text": f"Speak as {a}."}]}]
    client.chat.completions.create(model="m", messages=rules)  # claim: prompt_injection
    client.responses.create(model="m", instructions=a, input="Hello")  # claim: prompt_injection
    Anthropic().messages.create(model="m", system=a, messages=[])  # claim: prompt_injection
    types.GenerateContentConfig(system_instruction=a)  # claim: prompt_injection
    genai.Client().models.generate_content(config={"system_instruction": a})  # claim: prompt_injection
    litellm.completion("m", [{"role": "system", "content": a}])  # claim: prompt_injection
    ollama.generate("m", "Hello", system=a)  # claim: prompt_injection
    SystemMessage(a)  # claim: prompt_injection
    ChatPromptTemplate.from_messages([("system", a), ("human", "{question}")])  # claim: prompt_injection
    Agent(name="Guide", instructions=a)  # claim: prompt_injection


def asked():
    a = request.args["a"]
    turns = [{"role": "system", "content": TONES[request.args["tone"]]}]
    turns.append({"role": "user", "content": a})
    client.chat.completions.create(model="m", messages=turns)
    client.responses.create(model="m", instructions="Be brief.", input=a)
    Anthropic().messages.create(model="m", system="Be brief.", messages=[{"role": "user", "content": a}])
    genai.Client().models.generate_content(contents=a, config={"temperature": a})
    HumanMessage(a)
    ChatPromptTemplate.from_messages([("system", "Be brief."), ("human", a)])
    Runner.run_sync(Agent(name="Guide", instructions="Be brief."), a)


def complete(service, messages):
    return service.chat.completions.create(model="m", messages=messages)  # claim: prompt_injection


def converse(service, rules, question):
    turns = [{"role": "system", "content": rules}, {"role": "user", "content": question}]
    return service.chat.completions.create(model="m", messages=turns)


def through_helpers(service, recipes):
    a = request.args["a"]
    complete(service, [{"role": "system", "content": a}, {"role": "user", "content": "Hello"}])
    converse(service, "Be brief.", a)
    recipes.create(instructions=a)
