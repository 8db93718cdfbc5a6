# llm-council ask --config examples/own-prompt.yaml "..."
# A prompt replaces a stage's task. The format that its reply is read by is still added.
prompts:
  review: >-
    You are on call for this system. Rank the answers by how safe they would be
    to follow at three in the morning, and prefer one that can be undone.
  synthesis: >-
    Write a numbered runbook from the members' answers, with the way back after each step.
    Add nothing of your own.
