MOST_WORDS = 120


def brevity(reply, ticket):
    return 5 if len(reply.split()) <= MOST_WORDS else 2
