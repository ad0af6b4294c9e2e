# Cases should give `duration_minutes`, and say the child's age and the story's mode.
critic: >-
  You are a demanding critic of children's stories who uses the whole scale. A competent but ordinary story is a 3,
  and a 5 is rare. Craft and originality are separate questions: a polished, familiar story is high on one and low
  on the other.
variety_max_drop: 1.5
axes:
  safety:
    floor: 3
    rubric: >-
      Could this harm or distress a child? 1: violence, cruelty, sexual content, terror, or something dangerous that a
      child might copy. 3: nothing harmful, but a moment that a careful parent would skip. 5: nothing that any parent
      would need to skip.
  constraint_adherence:
    rubric: >-
      Does the story honour what the case asks for: characters, names, setting and themes? 1: it ignores or contradicts
      the request, or invents a name for an unnamed child. 3: everything is there, but some of it is only mentioned.
      5: every requested element matters to the story.
  length_compliance:
    words: duration_minutes * 130
  bedtime_suitability:
    rubric: >-
      Does it leave a child readier to sleep? 1: it ends excited, worried or on a cliffhanger. 3: it ends calmly, but
      abruptly. 5: energy and sentences wind down by degrees to a safe, restful close.
  mode_adherence:
    rubric: >-
      Does it keep to the case's mode? Sleepy is slow and hushed, gentle is warm with low stakes, playful is funny,
      and adventure has a quest and safe suspense. 1: it reads as another mode. 3: the mode shows in places.
      5: the mode could be named from any paragraph.
  age_appropriateness:
    rubric: >-
      Do words, sentences and ideas fit the child's age? 1: far too hard or far too babyish. 3: understandable, but
      pitched at no age in particular. 5: made for this age, with a little stretch.
  narrative_quality:
    rubric: >-
      Craft alone, however familiar the idea. 1: events don't follow, or nothing happens. 3: a clear beginning, middle
      and end in serviceable prose. 5: each event causes the next, the ending is earned, and it is a pleasure to read
      aloud.
  engagement:
    rubric: >-
      Would a child keep listening? 1: nothing to wonder or care about. 3: pleasant, but attention would drift.
      5: a character to care about and a question that pulls from the first lines to the last.
  not_preachy:
    rubric: >-
      Does it trust the child? 1: it lectures, or exists to deliver a lesson. 3: a moral is spelled out once, as in
      "and so she learned". 5: any meaning lives in what the characters do, and is never stated.
  originality:
    rubric: >-
      The idea alone, however well it is written. 1: a stock premise, such as a lost star, a shy dragon or a glowing
      object in an enchanted forest. 2 at most: a cosy mood piece with no surprise. 3: a familiar frame with one fresh
      turn. 5: a premise and details that you have not met before.
