from flask import Flask, jsonify, request

from shop import catalogue, reports

app = Flask(__name__)


@app.route("/search")
def search():
    name = request.args["name"]
    return jsonify(catalogue.find_products(name))


@app.route("/bestsellers")
def bestsellers():
    return jsonify(reports.bestsellers(request.args.get("by"), request.args.get("limit", "10")))
