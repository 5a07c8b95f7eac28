"""Conversations as episodes: their recaps, the requests that carry one on, and what is quoted from it."""
