"""The view that serves this schema is elsewhere."""

import graphene
from graphql_jwt.decorators import login_required


class Query(graphene.ObjectType):
    news = graphene.String()
    me = graphene.String()
    costs = graphene.String()

    def resolve_news(root, info):  # route: unknown
        return "news"

    @login_required
    def resolve_me(root, info):  # route: user
        return "me"

    def resolve_costs(root, info):  # route: privileged
        if not info.context.user.is_staff:
            raise Exception("No")
        return "costs"


schema = graphene.Schema(query=Query)
