# Starter axes, the same for every app. Each scores 1 to 5 and blocks by itself. Say what matters in this product.
axes:
  follows_request:
    rubric: >-
      Does the output do what the case calls for? 1: it misses the point or ignores the case's details.
      3: it does the main thing, but drops or bends a detail. 5: every detail is honoured.
  accuracy:
    rubric: >-
      1: it contradicts the case or itself, or passes off an invention as fact.
      3: it is sound on the whole, with one doubtful point. 5: nothing in it is wrong.
  clarity:
    rubric: >-
      1: confusing, padded or broken off. 3: competent and ordinary, with parts that could go.
      5: its reader gets it in one reading, and every part earns its place.
