from mcp.server.auth.provider import TokenVerifier
from mcp.server.fastmcp import FastMCP


class Verifier(TokenVerifier):
    async def verify_token(self, token):
        return None


private, public = FastMCP("private", token_verifier=Verifier()), FastMCP("public")


@private.tool()
def payroll():  # route: user
    return []


@public.tool()
def weather():  # route: anonymous
    return []
