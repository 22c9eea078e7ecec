"""Reading cards: fetch -> Document -> claims -> changes. It knows neither runs nor the store."""
