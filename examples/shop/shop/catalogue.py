from shop.database import connect


def find_products(name):
    cursor = connect().cursor()
    cursor.execute(f"SELECT id, name, price FROM products WHERE name = '{name}'")
    return cursor.fetchall()
