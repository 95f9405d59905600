def evaluate(value):
    return eval(value)  # claim: code_injection
