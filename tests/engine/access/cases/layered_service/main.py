from typing import Annotated

from fastapi import Depends, FastAPI, WebSocket

from deps import Database, Item, ItemBase, Me, any_item, at_least, from_cookie, from_state, own_item
from store import Items

app = FastAPI()


def items(session: Database, user: Me):
    return Items(session, user)


@app.get("/items/{number}")
def show(number: int, store: Annotated[Items, Depends(items)]):  # route: user
    return store.find(number)


@app.delete("/items/{number}")
def erase(number: int, store: Annotated[Items, Depends(items)]):  # route: user
    store.erase(number)


@app.put("/items/{number}")
def change(given: ItemBase, item: Annotated[Item, Depends(own_item)]):  # route: user
    item.sqlmodel_update(given.model_dump())
    item.title = given.title
    return item


@app.patch("/items/{number}")
def retitle(given: ItemBase, user: Me, item: Annotated[Item, Depends(any_item)]):  # route: user
    item.title = given.title


@app.get("/stats")
def stats(user=Depends(at_least(3))):  # route: privileged
    return {}


@app.get("/state")
def state(user=Depends(from_state)):  # route: user
    return {}


@app.get("/cookie", dependencies=[Depends(from_cookie)])
def cookie():  # route: user
    return {}


@app.websocket("/live")
async def live(websocket: WebSocket):  # route: user
    if not websocket.cookies.get("session"):
        await websocket.close(code=1008)
        return
    await websocket.accept()
