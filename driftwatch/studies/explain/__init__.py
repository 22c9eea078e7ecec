"""`explain` splits a move of the card's number into the model's part, each protocol change's part, and the rest.

1. `card_protocol` turns the method that a card states into changes to the pinned protocol.
2. `rerun_plan` groups the changes since the pin by facet, and plans every combination of those that can be rerun.
3. `explain_move` runs the plans and stores the explanation. `auto_explain` does so during a check.
"""
