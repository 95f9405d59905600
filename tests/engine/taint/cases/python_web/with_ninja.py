import os

from ninja import File, Form, Query, Router, Schema, UploadedFile
from ninja.security import HttpBearer

router = Router()


class Filters(Schema):
    tool: str
    times: int


@router.post("/{name}")
def run(request, filters: Query[Filters], note: Form[str], file: File[UploadedFile]):
    os.system(f"sleep {filters.times}")
    os.system(filters.tool)  # claim: command_injection
    os.system(note)  # claim: command_injection
    open("/srv/" + file.name)
    os.system("wc " + file.name)  # claim: command_injection
    eval(file.read())  # claim: code_injection


@router.api_operation(["PUT"], "/other")
def other(request, tool: str):
    os.system(tool)  # claim: command_injection


class Bearer(HttpBearer):
    def authenticate(self, request, token):
        os.system("check " + token)  # claim: command_injection
