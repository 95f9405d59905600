"""What went wrong, told to the caller and kept from them."""

import logging
import traceback

from flask import Flask, jsonify, render_template

app = Flask(__name__)


class OutOfStock(Exception):
    pass


def failure(text):
    return jsonify(error=text), 500


def attempt(job):
    try:
        return {"total": job()}
    except OSError as error:
        return {"error": f"Failed: {error}"}


@app.get("/a")
def told():
    try:
        return app.job()
    except KeyError:
        return traceback.format_exc(), 500  # claim: error_exposure
    except OSError as error:
        return jsonify({"error": error.args[0]})  # claim: error_exposure
    except TypeError as error:
        return failure(str(error))  # claim: error_exposure
    except RuntimeError as error:
        return render_template("sorry.html", error=error)  # claim: error_exposure
    except Exception as error:
        body = {"ok": False}
        body["trace"] = "".join(traceback.format_exception(error))
        return body  # claim: error_exposure


@app.get("/b")
def from_a_helper():
    return attempt(app.job)  # claim: error_exposure


@app.errorhandler(Exception)
def any_error(error):
    return {"error": repr(error)}, 500  # claim: error_exposure


@app.errorhandler(404)
def not_found(error):
    return {"error": str(error)}, 404


@app.get("/c")
def kept():
    try:
        return app.job()
    except (OutOfStock, ValueError) as error:
        return failure(str(error))
    except OSError as error:
        return {"error": type(error).__name__, "number": error.errno}
    except Exception as error:
        logging.error("%s: %s", error, traceback.format_exc())
        return failure("Try again later.")


@app.get("/d")
def while_debugging():
    try:
        return app.job()
    except Exception:
        if app.debug:
            return traceback.format_exc()  # heuristic: error_exposure
        raise
