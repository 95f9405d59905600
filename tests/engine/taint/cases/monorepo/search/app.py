from helpers import run

run("date")
