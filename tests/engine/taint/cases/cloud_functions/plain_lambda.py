import json, os


def lambda_handler(event, context):
    os.system(event["requestContext"]["accountId"] + context.function_name)
    os.system(json.loads(event["body"])["a"])  # claim: command_injection
    name = event["queryStringParameters"]["name"]
    if len(name) == 1:
        return {"statusCode": 302, "headers": {"Location": name}}  # claim: open_redirect
    if len(name) == 2:
        return {"statusCode": 200, "headers": {"Content-Type": "text/html"}, "body": name}  # claim: xss
    return {"statusCode": 200, "body": name, "location": name}


class Window:
    def on_key(self, event, context):
        os.system(event.key)
