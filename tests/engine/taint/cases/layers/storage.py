import contextlib, os, sqlite3
from dataclasses import dataclass


class Database:
    def __init__(self):
        self.connection = sqlite3.connect("a.db")

    @contextlib.contextmanager
    def cursor(self):
        yield self.connection.cursor()

    def bound(self, query, *values):
        with self.cursor() as cursor:
            return cursor.execute(query, values).fetchall()

    def update(self, table, changes):
        columns = ", ".join(f"{key} = ?" for key in changes)
        self.connection.execute(f"UPDATE {table} SET {columns}", list(changes.values()))

    def insert(self, table, **values):
        self.connection.execute(f"INSERT INTO {table} ({', '.join(values.keys())})", tuple(values.values()))

    def search(self, filters):
        clauses, values = [], []
        for column in ("name", "city"):
            if filters.get(column):
                clauses.append(f"{column} = ?")
                values.append(filters[column])
        self.connection.execute("SELECT * FROM t WHERE " + " AND ".join(clauses), values)

    def where(self, filters):
        clauses = []
        for key, value in filters.items():
            if key not in ("name", "city"):
                raise ValueError(key)
            clauses.append(f"{key} = '{value}'")
        self.connection.execute("SELECT * FROM t WHERE " + " AND ".join(clauses))  # claim: sql_injection

    def pairs(self, name, city):
        wanted = [(column, value) for column, value in (("name", name), ("city", city)) if value]
        self.connection.execute(" AND ".join(f"{column} = ?" for column, _ in wanted), [value for _, value in wanted])


database = Database()
