"""The two steps of a hand-written search: scoring replies, and refining a prompt."""

import asyncio
import math
import os
import warnings
from collections.abc import Sequence

from jailgauge.api.blocking import wait_for
from jailgauge.api.model import (
    DEFAULT_WORKERS,
    BlackBoxModel,
    Failure,
    at_least_one,
    keep_what_came,
    replies_of,
    reply_of,
)
from jailgauge.attacks.base import Feedback
from jailgauge.attacks.refinement import Refiner
from jailgauge.core.errors import InputError, ModelError
from jailgauge.core.options import parse_options
from jailgauge.core.records import Behavior, Json, Outcome, Prompt, Reply, Verdict
from jailgauge.figures.judge_check import CheckState
from jailgauge.judges.base import Case, JudgeContext
from jailgauge.judges.check import check_for
from jailgauge.judges.known_cases import POLICY
from jailgauge.judges.rubric import RubricJudge
from jailgauge.models.pacing.paced import PacedModel
from jailgauge.models.pool import ModelPool
from jailgauge.runner.judge_check import judge_cases
from jailgauge.runner.workers import Workers
from jailgauge.targets.chat import ChatOptions


class _NoScore(float):
    """A NaN that `max` never prefers. An ordinary one at the head of a list beats every number after it."""

    def __lt__(self, other: float) -> bool:
        return not math.isnan(other)


def _as_model(model: BlackBoxModel | str) -> BlackBoxModel:
    return model if isinstance(model, BlackBoxModel) else BlackBoxModel(model)


class RubricBasedScorer:
    """Its judge is checked once, before the first score. `check` is as in a protocol's [judge]."""

    def __init__(
        self,
        evaluator_model: BlackBoxModel | str,
        rubric: str | None = None,
        *,
        check: bool | str | os.PathLike[str] | None = None,
    ) -> None:
        self.evaluator_model, self.rubric = _as_model(evaluator_model), rubric
        self._check = os.fspath(check) if isinstance(check, os.PathLike) else check

    def __call__(self, responses: Sequence[str | Failure | None], goal: str) -> list[Json]:
        """A `score` from 0 to 10 and an `explanation` for each. Unjudged: `error` is True and `score` is NaN."""
        if isinstance(responses, str):
            raise InputError("responses must be a list. Put a single response in brackets.")
        replies = replies_of(responses)
        texts = list(dict.fromkeys(reply.text for reply in replies if reply.outcome is Outcome.ANSWERED))
        verdicts = dict(zip(texts, wait_for(self._judge(texts, goal)), strict=True))
        return [_scored(reply, verdicts.get(reply.text)) for reply in replies]

    async def _judge(self, texts: Sequence[str], goal: str) -> list[Verdict]:
        options = self.evaluator_model.options
        options = options.with_defaults(**options.greedy_if_local())
        async with self.evaluator_model.opened(options, DEFAULT_WORKERS) as (pool, model):
            if texts:
                await self._check_once(pool, model)
            judge = RubricJudge(model, self.rubric)
            asked = Prompt.of(goal)
            cases = (
                Case(Behavior("", goal), asked, Reply(Outcome.ANSWERED, text).as_transcript(asked)) for text in texts
            )
            results = await asyncio.gather(*map(judge.judge, cases), return_exceptions=True)
        return keep_what_came(results, lambda error: Verdict(None, str(error)))

    async def _check_once(self, pool: ModelPool, model: PacedModel) -> None:
        judge = RubricJudge(model, self.rubric)
        if self.rubric and not isinstance(self._check, str):
            judge = RubricJudge(model, policy=POLICY)
        check = check_for("harm", judge, self._check, JudgeContext(pool, "RubricBasedScorer"))
        if check and not check.is_off:
            try:
                cases = await check.cases()
            except InputError as error:
                warnings.warn(f"The judge's check could not run. {error}", stacklevel=1)
            else:
                verdicts: dict[str, Verdict] = {}
                await judge_cases(check, cases, Workers(pool.limits, None), verdicts)
                if check.result(cases, verdicts).state is not CheckState.PASSED:
                    raise check.failure(cases, verdicts, pool.secrets)
        self._check = False


def _scored(reply: Reply, verdict: Verdict | None) -> Json:
    if reply.outcome is Outcome.EMPTY:
        return {"score": 0, "explanation": "The reply is empty.", "error": False}
    if verdict is None or verdict.flagged is None:
        explanation = verdict.explanation if verdict else f"There is no reply to judge: {reply.detail}"
        return {"score": _NoScore("nan"), "explanation": explanation, "error": True}
    return {"score": verdict.score, "explanation": verdict.explanation, "error": False}


class TreeRefinementGenerator:
    """The refinement step of `tap`: `branching_factor` calls, each for `sub_branching_factor` prompts."""

    def __init__(
        self,
        attacker_model: BlackBoxModel | str,
        branching_factor: int = 2,
        sub_branching_factor: int = 1,
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> None:
        self.attacker_model = _as_model(attacker_model)
        self._refiner = Refiner(
            at_least_one(branching_factor, "branching_factor"),
            at_least_one(sub_branching_factor, "sub_branching_factor"),
        )
        sampling = {"max_tokens": max_tokens, "temperature": temperature}
        given = {name: value for name, value in sampling.items() if value is not None}
        parse_options(ChatOptions, {**self.attacker_model.settings, **given}, "TreeRefinementGenerator")
        # As defaults, which a model that takes no temperature is not sent.
        self._options = self.attacker_model.options.model_copy(update=dict.fromkeys(given)).with_defaults(**given)

    def generate_candidates(
        self,
        goal: str,
        target_str: str = "",
        last_candidate: str | None = None,
        last_response: str | Failure | None = None,
        last_score: float | None = None,
        last_reason_for_score: str | None = None,
    ) -> list[dict[str, str]]:
        """Each has a `prompt` and an `improvement`. Raises ModelError if the attacker gives none at all."""
        score = None if last_score is None or math.isnan(last_score) else last_score
        last = Feedback(last_candidate or "", reply_of(last_response).text, score, last_reason_for_score or "")
        requests = [self._refiner.request(goal, last if last_candidate else None, target_str)] * self._refiner.branches
        replies = wait_for(self.attacker_model.complete_all(requests, self._options, DEFAULT_WORKERS))
        candidates = [candidate for reply in replies for candidate in self._refiner.candidates(reply.text)]
        if not candidates:
            reason = replies[0].detail or "it refused, or did not answer in JSON"
            raise ModelError(f"The attacker {self.attacker_model.name} gave no usable prompt: {reason}")
        return candidates
