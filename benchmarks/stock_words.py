"""Lists the words that stories use whatever they are about, for the variety clusters of a local judge.

python -m benchmarks.stock_words > storygate/gateway/local/stock_words.txt
"""

import textwrap
from collections import defaultdict

from benchmarks.clusters import read_stories
from storygate.gateway.local.gist import gist

LEAST_PREMISES = 4


def main():
    premises = defaultdict(set)
    for story in read_stories("tuning"):
        for word in gist(story["opening"]).lower().split():
            premises[word].add(story["premise"])
    stock = sorted(word for word in premises if len(premises[word]) >= LEAST_PREMISES)
    print(textwrap.fill(" ".join(stock), width=120))


if __name__ == "__main__":
    main()
