from typing import Annotated
import asyncpg
from fastapi import Depends, Header, Request
from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncSession, async_sessionmaker
Maker = async_sessionmaker()


async def get_session():
    async with Maker() as session:
        yield session


SessionDep = Annotated[AsyncSession, Depends(get_session)]


class Repository:
    def __init__(self, session: SessionDep):
        self.session = session

    async def find(self, name):
        return await self.session.execute(text(f"SELECT '{name}'"))  # claim: sql_injection


class Service:
    def __init__(self, repository: Repository = Depends()):
        self.repository = repository

    async def search(self, name):
        return await self.repository.find(name)


class Paging:
    def __init__(self, sort: str = "id", limit: int = 9):
        self.sort = sort
        self.limit = limit


def tenant(x_tenant: Annotated[str, Header()]):
    return x_tenant
