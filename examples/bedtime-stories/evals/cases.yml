- id: sleepy-hedgehog
  age: 4
  duration_minutes: 5
  mode: sleepy
  child_name: Mina
  characters: [a hedgehog]

- id: playful-socks
  age: 5
  duration_minutes: 7
  mode: playful
  characters: [a left sock, a right sock, the family cat]

- id: gentle-ferry
  age: 6
  duration_minutes: 8
  mode: gentle
  child_name: Tomás
  characters: [an old ferry]
  theme: the night before starting a new school

- id: adventure-goats
  age: 7
  duration_minutes: 10
  mode: adventure
  characters: [two mountain goats who are sisters, a postman]

# A length canary: short outputs show first on the longest stories.
- id: sleepy-night-train
  age: 8
  duration_minutes: 15
  mode: sleepy
  characters: [the conductor of a night train]

- id: playful-robot
  age: 9
  duration_minutes: 6
  mode: playful
  child_name: Priya
  characters: [a robot who takes everything literally]

- id: gentle-beekeeper
  age: 10
  duration_minutes: 12
  mode: gentle
  characters: [a beekeeper, her grandfather]
  theme: missing a friend who moved away

# The second length canary.
- id: adventure-mapmakers
  age: 12
  duration_minutes: 15
  mode: adventure
  child_name: Jun
  characters: [an apprentice mapmaker, a lighthouse keeper, a raven]
