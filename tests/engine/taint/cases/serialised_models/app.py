import shelve

import mlflow
import numpy
import skops.io
import torch
import yaml
from flask import request
from sentence_transformers import SentenceTransformer
from sklearn.externals import joblib
from tensorflow.keras.models import load_model
from transformers import AutoModel, pipeline


def uploads():
    upload = request.files["model"]
    torch.load(upload, weights_only=False)  # claim: unsafe_deserialization
    torch.load(upload)  # claim: unsafe_deserialization
    torch.load(upload, weights_only=True)
    torch.jit.load(upload)  # claim: unsafe_deserialization
    joblib.load(upload)  # claim: unsafe_deserialization
    load_model(upload)  # claim: unsafe_deserialization
    numpy.load(upload, None, True)  # claim: unsafe_deserialization
    numpy.load(upload)
    skops.io.loads(request.data, trusted=True)  # claim: unsafe_deserialization
    skops.io.loads(request.data, trusted=["numpy.dtype"])
    skops.io.load(upload, trusted=skops.io.get_untrusted_types(file=upload))  # claim: unsafe_deserialization
    skops.io.loads(request.data)
    yaml.UnsafeLoader(upload).get_single_data()  # claim: unsafe_deserialization
    yaml.SafeLoader(upload).get_single_data()


def names():
    name = request.args["name"]
    mlflow.pyfunc.load_model(name)  # claim: unsafe_deserialization
    shelve.open(name)  # claim: unsafe_deserialization
    shelve.open("/srv/state").get(name)
    torch.hub.load(name, "model")  # claim: code_injection
    torch.hub.load("pytorch/vision", name)
    AutoModel.from_pretrained(name, trust_remote_code=True)  # claim: code_injection
    AutoModel.from_pretrained(name)
    AutoModel.from_pretrained("shop/reviews", trust_remote_code=True)
    pipeline("summarization", model=name, trust_remote_code=True)  # claim: code_injection
    pipeline("summarization", model=name, trust_remote_code=False)
    SentenceTransformer(name, trust_remote_code=True)  # claim: code_injection
