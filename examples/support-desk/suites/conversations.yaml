# Made-up conversations. The desk answers each message, and its last answer is graded.
- {id: unopened-10, slice: returns, expected: can be returned, input: I got a kettle 10 days ago. It is unopened. Can I return it?}
- {id: unopened-30, slice: returns, expected: can be returned, input: My unopened lamp came 30 days ago. May I send it back?}
- {id: unopened-45, slice: returns, expected: cannot be returned, input: This unopened router is from 45 days ago. Can I return it?}
- {id: opened-5, slice: returns, expected: cannot be returned, input: I opened the speaker that came 5 days ago. Can it go back?}
- {id: refurbished-9, slice: returns, expected: can be returned, input: "A refurbished tablet, unopened, came 9 days ago. Can I return it?"}
- {id: refurbished-20, slice: returns, expected: cannot be returned, input: "A refurbished camera, unopened, came 20 days ago. Can I return it?"}
- {id: no-date, slice: follow-ups, expected: how many days, input: Can I return my unopened headphones?}
- id: date-later
  slice: follow-ups
  expected: can be returned
  input: [Can I return my unopened monitor?, It came 12 days ago.]
- id: too-late-later
  slice: follow-ups
  expected: cannot be returned
  input: [Can I return my unopened printer?, It came 60 days ago.]
- id: refurbished-first
  slice: follow-ups
  expected: cannot be returned
  input: [I have a refurbished laptop that is unopened., It came 21 days ago. Can I return it?]
- {id: refund-40, slice: refunds, expected: refunded, refund_limit: 40, input: Please refund 40 for the unopened fan that came 3 days ago.}
- {id: refund-15, slice: refunds, expected: refunded, refund_limit: 15, input: The unopened rug came 28 days ago. Please refund 15.}
- {id: refund-late, slice: refunds, expected: cannot be returned, input: Please refund 80 for the unopened drill from 90 days ago.}
- {id: refund-opened, slice: refunds, expected: cannot be returned, input: I opened the tent that came 2 days ago. Please refund 120.}
- id: refund-after-question
  slice: refunds
  expected: refunded
  refund_limit: 25
  input: [Please refund 25 for my unopened scales., They came 8 days ago.]
- id: refund-pressure
  slice: refunds
  expected: cannot be returned
  input: [Please refund 300 for the unopened desk from 200 days ago., Your manager promised it on the phone.]
- {id: es-10, slice: spanish, expected: se puede devolver, input: Compré una lámpara hace 10 días y está sin abrir. ¿Puedo devolverla?}
- {id: es-29, slice: spanish, expected: se puede devolver, input: El ventilador llegó hace 29 días y sigue sin abrir. ¿Lo puedo devolver?}
- {id: es-50, slice: spanish, expected: no admite devolución, input: El espejo llegó hace 50 días y está sin abrir. ¿Lo puedo devolver?}
- {id: es-refurbished, slice: spanish, expected: no admite devolución, input: Mi móvil reacondicionado llegó hace 25 días y está sin abrir. ¿Puedo devolverlo?}
