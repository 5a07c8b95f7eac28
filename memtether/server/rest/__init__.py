"""Hub over HTTP. A route only unpacks its request: Hub checks the arguments and enforces access."""

from fastapi import APIRouter

from memtether.server.rest import admin, conflicts, devices, episodes, memories, projects, recall, suggestions, transfer

ROUTERS: tuple[APIRouter, ...] = (
    memories.router,
    recall.router,
    episodes.router,
    suggestions.router,
    conflicts.router,
    projects.router,
    transfer.router,
    devices.router,
    admin.router,
)
