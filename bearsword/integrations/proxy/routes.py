"""The two routes that the callback adds to the proxy, behind its keys: to reward a turn, and to forget a user."""

import asyncio
from hmac import compare_digest
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request
from litellm.proxy import proxy_server
from litellm.proxy._types import LiteLLMRoutes
from litellm.proxy.auth.user_api_key_auth import user_api_key_auth
from pydantic import BaseModel, Field

from bearsword.integrations.background import logged
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.proxy.callers import Caller, caller_of
from bearsword.integrations.proxy.settings import Options
from bearsword.scheduling.live.checks import MAX_NAME

Key = Annotated[Any, Depends(user_api_key_auth)]


class Reward(BaseModel):
    turn: str = Field(pattern=r"^[!-~]{1,200}$")
    reward: float = Field(ge=0, le=1)  # All tenants teach one learner, so none may outweigh the rest.


class Routes:
    def __init__(self, memory: ScheduledMemory, options: Options) -> None:
        self._memory, self._options = memory, options

    def router(self) -> Any:
        router, for_any_key = APIRouter(tags=["bearsword"]), LiteLLMRoutes.openai_routes.value
        for path, handler in (("/bearsword/reward", self.reward), ("/bearsword/forget", self.forget)):
            for route in (path, f"/v1{path}"):
                router.add_api_route(route, handler, methods=["POST"])
                # Any other route is for admins alone. LiteLLM lists its own pass-through routes in the same way.
                if route not in for_any_key:
                    for_any_key.append(route)
        return router

    def signed(self, caller: Caller, id: str) -> str:
        """Ids are consecutive, so a bare one would let a client reward its neighbours' turns."""
        return f"{id}.{self._memory.signature(caller.tenant, id)}"

    async def reward(self, body: Reward, request: Request, key: Key) -> dict[str, bool]:
        """Reward the turn that a reply's `x-bearsword-turn` header names."""
        if not self._options.rewards:
            raise HTTPException(403, "This proxy takes no rewards. Its config would need `rewards: true`.")
        caller, id = self._caller(request, key), body.turn.rpartition(".")[0]
        if not compare_digest(body.turn, self.signed(caller, id)):
            raise HTTPException(404, "This key has had no such turn. Give the whole of the x-bearsword-turn header.")
        return {"counted": await asyncio.to_thread(self._memory.reward, id, body.reward)}

    async def forget(self, request: Request, key: Key) -> dict[str, bool]:
        """Delete all that a user has said."""
        if (user := self._caller(request, key).user) is None or len(user) > MAX_NAME:
            raise HTTPException(
                400, "This request names no user who could have notes. Name one as a chat request does."
            )
        with logged("The proxy could not forget a user."):
            await self._memory.aforget(user=user)
            return {"forgotten": True}
        raise HTTPException(503, "This user is not forgotten yet. The proxy's log says why. Try again.")

    def _caller(self, request: Any, key: Any) -> Caller:
        if caller := caller_of(key, request.headers, proxy_server.general_settings, self._options.users):
            return caller
        raise HTTPException(401, "Memory needs a key.")
