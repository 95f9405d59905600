"""The responses of other frameworks."""

import traceback

import tornado.web
from django.http import JsonResponse
from fastapi import FastAPI, HTTPException
from pydantic import BaseModel, ValidationError

api = FastAPI()


class Outcome(BaseModel):
    detail: str


def django_view(request):
    try:
        request.job()
    except Exception:
        return JsonResponse({"trace": traceback.format_exc().splitlines()})  # claim: error_exposure


@api.get("/a")
def fastapi_view():
    try:
        api.job()
    except ValidationError as error:
        raise HTTPException(422, str(error))
    except OSError as error:
        return Outcome(detail=str(error))  # claim: error_exposure
    except Exception as error:
        raise HTTPException(500, detail=str(error)) from error  # claim: error_exposure


class Page(tornado.web.RequestHandler):
    def write_error(self, status_code, **details):
        self.finish("\n".join(traceback.format_exception(*details["exc_info"])))  # claim: error_exposure
