cases: cases.csv
generate:
  app: triage.py:triage
axes:
  topic:
    checks: [{path: topic, equals: "{{ topic }}"}]
  order:
    checks: [{path: order, equals: "{{ order }}"}]
