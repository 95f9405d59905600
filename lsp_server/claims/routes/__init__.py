"""The routes of a judgement: their listing, what the settings declare, and what a change did to them."""
