import clickhouse_connect
import dataset
import psycopg2
import records
import sqlalchemy
from django.db.models import Func
from flask import request
from google.cloud import bigquery
from neo4j import GraphDatabase
from pony.orm import raw_sql
from psycopg2.extensions import AsIs
from pyspark.sql import SparkSession, functions
from sqlalchemy.schema import DDL
from sqlalchemy.sql.elements import TextClause, quoted_name


def parameters_that_are_not_bound():
    name = request.args["name"]
    cursor = psycopg2.connect("dbname=shop").cursor()
    cursor.execute("SELECT * FROM item ORDER BY %s", [AsIs(name)])  # claim: sql_injection
    cursor.execute("SELECT * FROM item LIMIT %s", [AsIs(int(request.args["limit"]))])
    cursor.execute("SELECT * FROM item WHERE name = %s", [name])


def expressions(item):
    name = request.args["name"]
    DDL(f"DROP TABLE {name}")  # claim: sql_injection
    TextClause(name)  # claim: sql_injection
    sqlalchemy.select(item).suffix_with(name)  # claim: sql_injection
    sqlalchemy.column(name, is_literal=True)  # claim: sql_injection
    sqlalchemy.column(name)
    quoted_name(name, False)  # claim: sql_injection
    quoted_name(name, True)
    raw_sql(f"name = '{name}'")  # claim: sql_injection
    Func("price", function=name)  # claim: sql_injection
    Func(name, function="LOWER")


def wrappers():
    name = request.args["name"]
    records.Database("sqlite://").query(name)  # claim: sql_injection
    records.Database("sqlite://").query("SELECT * FROM item WHERE name = :name", name=name)
    dataset.connect("sqlite://").query(name)  # claim: sql_injection
    bigquery.Client().query(f"WITH found AS (SELECT '{name}') SELECT 1")  # claim: sql_injection
    clickhouse_connect.get_client().command("OPTIMIZE TABLE " + name)  # claim: sql_injection
    clickhouse_connect.get_client().query("SELECT {name:String}", parameters={"name": name})


def with_spark():
    name = request.args["name"]
    spark = SparkSession.builder.getOrCreate()
    spark.sql("DESCRIBE " + name)  # claim: sql_injection
    spark.sql("SELECT * FROM item WHERE name = :name", args={"name": name})
    spark.table("item").filter(f"price > {name}")  # claim: sql_injection
    spark.table("item").filter(functions.col("name") == name)
    functions.expr(name)  # claim: sql_injection


def with_cypher(transaction):
    name = request.args["name"]
    with GraphDatabase.driver("neo4j://graph.example").session() as session:
        session.run(f"MATCH (item:{name}) RETURN item")  # claim: sql_injection
        session.run("MATCH (item {name: $name}) RETURN item", name=name)
    transaction.run(f"MATCH (item:{name}) RETURN item")  # claim: sql_injection
    transaction.run(f"report {name}")
