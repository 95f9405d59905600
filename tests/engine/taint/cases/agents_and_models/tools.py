import os
from typing import Annotated

import claude_agent_sdk, crewai.tools, smolagents
from agents import RunContextWrapper, function_tool
from autogen_core.tools import FunctionTool as AutoGenTool
from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, tool
from llama_index.core.tools import FunctionTool
from pydantic import BaseModel
from pydantic_ai import Agent, RunContext
from semantic_kernel.functions import kernel_function


class Settings(BaseModel):
    program: str


@tool("size")
def size(folder: str, depth: int, user: Annotated[str, InjectedToolArg]):
    os.system(f"du {depth} {user}")
    os.system(folder)  # claim: command_injection


class Shell(BaseTool):
    def _run(self, command: str, run_manager=None):
        os.system(run_manager.name)
        os.system(command)  # claim: command_injection

    def helper(self, command):
        os.system(command)


def blocking(command: str):
    os.system(command)  # claim: command_injection


async def waiting(command: str):
    os.system(command)  # claim: command_injection


def for_llama_index(command):
    os.system(command)  # claim: command_injection


def for_autogen(command: Annotated[str, "What to run"]):
    os.system(command)  # claim: command_injection


def listed(context: RunContext[Settings], command: str):
    os.system(context.deps.program)
    os.system(command)  # claim: command_injection


def unused(command: str):
    os.system(command)


StructuredTool.from_function(func=blocking, coroutine=waiting)
FunctionTool.from_defaults(for_llama_index)
AutoGenTool(for_autogen, description="Runs a command")
agent = Agent("model", tools=[listed])


@agent.tool_plain
def plain(command: str):
    os.system(command)  # claim: command_injection


@function_tool
def for_openai(wrapper: RunContextWrapper[Settings], wanted: Settings):
    os.system(wrapper.context.program)
    os.system(wanted.program)  # claim: command_injection


class Small(smolagents.Tool):
    def forward(self, command):
        os.system(command)  # claim: command_injection


@crewai.tools.tool("Shell")
def for_crew(command: str):
    os.system(command)  # claim: command_injection


class Plugin:
    @kernel_function(description="Runs a command")
    def run(self, command: str):
        os.system(command)  # claim: command_injection


@claude_agent_sdk.tool("run", "Runs a command", {"command": str})
async def for_claude(arguments):
    os.system(arguments["command"])  # claim: command_injection
