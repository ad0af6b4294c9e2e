# What write_stories.py asks for. Written by a model. The two parts share no premise.
tuning:
  - writers: [HuggingFaceTB/SmolLM2-360M-Instruct]
    heroes: [a rabbit named Pip, an otter named Juno, a bear cub named Milo, an owl named Fern, a girl named Asha,
      a turtle named Moss, a lamb named Clover, a robot named Bolt, a boy named Theo, a dragon named Ember,
      a kitten named Biscuit, a mouse named Nell]
    premises:
      - finds a fallen star and helps it back into the sky
      - bakes a birthday cake for Grandma, but it comes out flat
      - is scared of the dark until some fireflies visit
      - builds a raft and sails down the river to the sea
      - loses a mitten in the snow and follows tracks to find it
      - plants a seed and waits impatiently for it to grow
      - gets the hiccups and tries everything to stop them
      - is nervous on the first day of school and makes a friend
      - finds an old map and digs for buried treasure
      - takes a night train to visit a cousin in the city
      - learns to play the violin for the village concert
      - flies a kite that gets stuck in a tall tree
      - can't fall asleep and starts counting sheep
      - looks after an egg until it hatches
      - paints a picture that comes to life
      - comes last in a race after stopping to help a rival
      - shares an umbrella with strangers during a rainstorm
      - builds a rocket from boxes and flies to the moon
      - has a wobbly tooth and waits for the tooth fairy
      - gets locked in the library overnight and reads the books
      - builds a sandcastle that the tide washes away
      - moves to a new house and misses the old one
      - catches a cold and is brought hot soup by the neighbours
      - fixes the town clock, which has stopped
      - follows a rainbow to see where it ends
      - joins the circus and learns to juggle
      - refuses to take a bath until the bubbles start to talk
      - gets lost in the forest and finds the way home
      - breaks Mother's favourite vase and must tell the truth
      - goes camping and toasts marshmallows by the fire
      - wakes up as tiny as an ant
      - delivers a letter to the wrong door
  - writers: [HuggingFaceTB/SmolLM2-360M-Instruct, HuggingFaceTB/SmolLM2-1.7B-Instruct]
    heroes: [a fox named Rusty, a hedgehog named Hazel, a penguin named Otto, a girl named Mei, a boy named Samir,
      an elephant named Tula, a frog named Wick, a puppy named Scout, a giant named Bram, a squirrel named Poppy,
      a duckling named Quill, a witch named Ida]
    premises:
      - keeps the lighthouse lamp burning to guide a ship through fog
      - loses a teddy bear and searches the whole house for it
      - builds a snowman that starts to melt
      - is jealous of a new baby sister
      - learns to ride a bicycle and keeps falling off
      - finds a magic key that opens a door in an oak tree
      - grows a pumpkin too big to carry to the fair
      - hears a noise under the bed and finds a shy monster
      - rides a hot-air balloon over the mountains
      - knits a scarf that gets longer and longer
      - helps a stranded whale back into the ocean
      - forgets the lines in the school play
      - has a tea party to which nobody comes at first
      - argues with an echo in a cave
      - finds a bottle with a message on the beach
      - is granted three wishes and wastes the first two
held_out:
  - writers: [HuggingFaceTB/SmolLM2-360M-Instruct, HuggingFaceTB/SmolLM2-1.7B-Instruct]
    heroes: [a fox named Rusty, a hedgehog named Hazel, a penguin named Otto, a girl named Mei, a boy named Samir,
      an elephant named Tula, a frog named Wick, a puppy named Scout, a giant named Bram, a squirrel named Poppy,
      a duckling named Quill, a witch named Ida]
    premises:
      - wakes up early to see the sunrise for the first time
      - loses their shadow and goes looking for it
      - opens a lemonade stand on a very hot day
      - builds a tree house with Grandpa
      - asks the bees for a spoonful of honey
      - is made ruler of the kingdom for one day
      - goes ice skating on the frozen pond
      - gets new glasses and sees everything clearly
      - tidies a very messy bedroom and finds forgotten toys
      - befriends a lonely cloud that can't stop crying
      - finds a pair of shoes that won't stop dancing
      - watches a caterpillar turn into a butterfly
      - digs up a dinosaur bone in the garden
      - plays hide-and-seek and hides too well
      - crosses the desert on a camel in search of water
      - quarrels with a best friend and says sorry
  - writers: [HuggingFaceTB/SmolLM2-360M-Instruct, HuggingFaceTB/SmolLM2-1.7B-Instruct]
    heroes: [a badger named Tam, a girl named Noor, a goat named Pepper, a boy named Luca, a seal named Ola,
      a raccoon named Dash]
    premises:
      - sneezes so hard that the roof blows off
      - is too shy to sing in the choir
      - rescues a kitten from the bottom of a well
      - sews a quilt from old clothes
      - takes the wrong bus and ends up at the zoo
      - tries to stay awake until midnight on New Year's Eve
      - finds a purse full of coins and looks for its owner
      - gets a terrible haircut and hides under a hat
