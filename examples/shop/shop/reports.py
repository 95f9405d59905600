from shop.database import connect


def bestsellers(ranking, limit):
    column = "revenue" if ranking == "revenue" else "units"
    cursor = connect().cursor()
    cursor.execute(f"SELECT name FROM sales ORDER BY {column} DESC LIMIT {int(limit)}")
    return cursor.fetchall()
