import os

import wtforms
from flask import Flask, request
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import select, text, update

app = Flask(__name__)
db = SQLAlchemy(app)


class Job(db.Model):
    __tablename__ = "queued"
    id = db.Column(db.Integer, primary_key=True)
    line = db.Column(db.String)
    folder = db.Column(db.String)
    label = db.Column(db.String)
    note = db.Column(db.String)
    fixed = db.Column(db.String)
    steps = db.relationship("Step", backref="job")


class Step(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    script = db.Column(db.Text)


class JobForm(wtforms.Form):
    note = wtforms.StringField()
    fixed = wtforms.IntegerField()


@app.post("/jobs")
def add():
    db.session.add(Job(line=request.form["line"], id=request.form["id"]))
    db.session.add(Step(**request.get_json()))  # heuristic: mass_assignment
    db.session.execute(update(Job).values(folder=request.form["folder"]))
    Job.query.filter_by(id=1).update({"label": request.form["label"]})
    JobForm(request.form).populate_obj(Job.query.first())
    return "ok"


def run():
    job = db.session.get(Job, 1)
    os.system(job.line)  # claim: command_injection
    os.system(job.folder)  # claim: command_injection
    os.system(job.label)  # claim: command_injection
    os.system(job.note)  # claim: command_injection
    os.system(f"{job.fixed} {job.id}")
    for step in job.steps:
        os.system(step.script)  # claim: command_injection


def other_queries(session):
    for job in session.execute(select(Job).where(Job.id > 1)).scalars().all():
        os.system(job.line)  # claim: command_injection
    os.system(session.query(Step).one().job.line)  # claim: command_injection
    for fixed, line in session.query(Job.fixed, Job.line).all():
        os.system(fixed)
        os.system(line)  # claim: command_injection


def plain_sql(session):
    row = session.execute(text("SELECT fixed, line FROM queued")).fetchone()
    os.system(row[0])
    os.system(row.line)  # claim: command_injection
