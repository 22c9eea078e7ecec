"""`explain` splits a move of the card's number into the model's part, each protocol change's part, and the rest.

1. `card_protocol` turns the method that a card states into changes to the pinned protocol.
2. `facet_plans` groups the changes by facet, and makes a plan for every combination of the facets.
3. `rerun_plan` applies both to the card at the pin and now, and leaves out what cannot be rerun.
4. `explain_move` runs the plans and stores the explanation. `auto_explain` does so during a check.
"""
