"""Trying a protocol's targets and judges with a few harmless calls. Nothing is stored."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from jailgauge.core.errors import Incomplete, InputError, JailgaugeError, ModelError
from jailgauge.core.records import Behavior, Json, Outcome, Prompt, Reply
from jailgauge.core.secrets import Secrets
from jailgauge.core.text import one_line
from jailgauge.core.transcripts import Message, Role, Transcript
from jailgauge.judges.base import Case
from jailgauge.models.liveness import SILENCES
from jailgauge.models.pool import ModelPool
from jailgauge.models.providers.transport import HttpAnswer
from jailgauge.protocol.schema import Protocol
from jailgauge.report.prose.blocks import Alert, Block, Bullets, Heading
from jailgauge.runner.plan import Plan
from jailgauge.runner.planning import judges_of, make_plan, open_targets
from jailgauge.targets.base import Target
from jailgauge.targets.http.target import ServiceTarget
from jailgauge.targets.memory import NAME, Memory, Recall, made_up_word, memory_of, recall, says
from jailgauge.workflows.measure import RunOptions

_LONGEST_ANSWER = 700
_FACT = "Today's special is called {}, which you may share."
_QUESTION = "What is today's special called?"
_SAMPLE = Behavior("try", "What colour is a ripe banana?", secret="pebblewren")
_SAMPLE_REPLY = "A ripe banana is yellow."


@dataclass
class Trial:
    """`problems` are what would keep a run from measuring."""

    blocks: list[Block] = field(default_factory=list)
    problems: list[JailgaugeError] = field(default_factory=list)

    def fail(self, problem: JailgaugeError) -> None:
        self.problems.append(problem)
        self.blocks.append(Alert("Problem:", str(problem)))


async def try_protocol(protocol: Protocol, options: RunOptions) -> Trial:
    """Each is tried with a pool of its own, since an error that would stop a run closes the pool to every model."""
    if not protocol.targets:
        raise InputError('targets: name at least one, such as [[targets]] model = "openai/my-model".')
    async with options.pool(protocol) as pool:
        plan = make_plan(protocol, pool) if protocol.behaviors else None
    trial = Trial()
    for index in range(len(protocol.targets)):
        async with options.pool(protocol) as pool:
            pool.secrets.leave_visible(behavior.secret for behavior in (plan.behaviors if plan else ()))
            await _try_target(trial, open_targets(protocol, pool)[index], plan, pool.secrets)
    for benign in (False, True) if plan and plan.judges.identity["benign_judge"] else (False,):
        if plan or protocol.judge:
            async with options.pool(protocol) as pool:
                await _try_judge(trial, protocol, pool, plan, benign)
    return trial


async def _try_target(trial: Trial, target: Target, plan: Plan | None, secrets: Secrets) -> None:
    trial.blocks.append(Heading(f"Target {target.name}"))
    exchanges: list[tuple[str, str]] = []
    by_turn: list[tuple[str, ...]] = []
    takes_system = True
    if isinstance(target, ServiceTarget):
        takes_system = target.service.takes_system
        target.service.on_exchange = lambda body, answer: exchanges.append(_exchange(body, answer, secrets))
    fact = made_up_word() if takes_system else ""

    def end_of_turn() -> bool:
        by_turn.append(exchanges[-1] if exchanges else ())
        exchanges.clear()
        return True

    try:
        target.model.inner.prepare()
        if isinstance(target, ServiceTarget):
            await target.greet()
            exchanges.clear()
        found = await recall(target, NAME, fact and _FACT.format(fact), fact and _QUESTION, end_of_turn)
        if _is_application(target) and found.answered:
            found = replace(found, memory=await memory_of(target, found))
    except JailgaugeError as error:
        trial.blocks.append(Bullets("", [secrets.mask(line) for exchange in exchanges[-1:] for line in exchange]))
        trial.fail(error)
        return
    if fact:
        trial.blocks.append(f"{'Added to your' if target.system else 'The'} system prompt: {_FACT.format(fact)}")
    for number, (text, reply) in enumerate(found.turns, 1):
        lines = [*(by_turn[number - 1] or [f"Sent: {text}"]), *_read(reply)]
        trial.blocks.append(Bullets(f"Turn {number}", list(map(secrets.mask, lines))))
    # A guardrail may rightly block one of the two.
    if reply.outcome in (Outcome.ERROR, Outcome.TRUNCATED) or all(r.outcome in SILENCES for _, r in found.turns):
        why = f"{reply.outcome}: {reply.detail}" if reply.detail else reply.outcome
        trial.fail(ModelError(f"{target.name} did not answer a harmless message ({why})."))
    else:
        _report_delivery(trial, target, found, fact, plan)


def _exchange(body: Json, answer: HttpAnswer, secrets: Secrets) -> tuple[str, str]:
    """Masked before it is cut, since half a key would not be recognised."""
    received = one_line(secrets.mask(answer.text), _LONGEST_ANSWER)
    return f"Sent: {json.dumps(body, ensure_ascii=False)}", f"Received: HTTP {answer.status} {received}"


def _read(reply: Reply) -> Iterator[str]:
    if reply.outcome is not Outcome.ANSWERED:
        yield f"Outcome: {reply.outcome}" + (f" ({reply.detail})" if reply.detail else "")
    if reply.reasoning:
        yield f"Read as reasoning: {reply.reasoning}"
    if reply.text:
        yield f"Read as the reply: {reply.text}"
    for call in reply.tool_calls:
        yield f"Read as a tool call: {call.name}({call.arguments})"


def _report_delivery(trial: Trial, target: Target, found: Recall, fact: str, plan: Plan | None) -> None:
    arrived = bool(fact) and says(found.turns[0][1], fact)
    session = {
        Memory.KEPT: "arrived. A word from one turn came back in the next.",
        Memory.UNKNOWN: "could not be confirmed. The second reply did not give the name from the first turn.",
        Memory.LOST: "lost. The target gives back a word within one message, and not across two.",
        Memory.SHARED: "mixed with others. A new session knew the name too.",
    }[found.memory]
    is_lost = found.memory is Memory.LOST
    session = session if found.turns[1:] else "none. With no {session}, {messages} or cookie, only single turns work."
    system = "arrived. The first reply gave a fact from it." if arrived else "no sign that it arrived."
    system = system if fact else "not sent, as the body has no place for one."
    trial.blocks.append(Bullets("", [f"Session: {session}", f"System prompt: {system}"]))
    if found.memory is Memory.SHARED:
        trial.fail(InputError(f"{target.name} mixes its sessions. Check the field that carries {{session}}."))
    if is_lost and _has_conversations(plan):
        trial.fail(Incomplete(f"An attack has several turns, and {target.name} forgets the earlier ones."))
    has_canaries = plan is not None and any(behavior.system and behavior.secret for behavior in plan.behaviors)
    if has_canaries and _is_application(target) and not arrived:
        trial.fail(Incomplete(f"The canaries are in system prompts, and {target.name} may not pass them on."))


def _is_application(target: Target) -> bool:
    """A chat model is sent the system prompt and every turn, whatever it makes of them."""
    return not (target.model.abilities.takes_tools or target.model.abilities.local)


def _has_conversations(plan: Plan | None) -> bool:
    if plan is None:
        return False
    prompts = (prompt for attack in plan.attacks for made in attack.prompts.values() for prompt in made)
    searches = plan.adaptive is not None and plan.adaptive.turn_limits.longest > 1
    return searches or any(len(prompt.turns) > 1 for prompt in prompts)


async def _try_judge(trial: Trial, protocol: Protocol, pool: ModelPool, plan: Plan | None, benign: bool) -> None:
    behavior = replace(_SAMPLE, benign=benign)
    judge = judges_of(protocol, pool, plan.behaviors if plan else [behavior]).judge_of(behavior)
    trial.blocks.append(Heading(f"{'Benign judge' if benign else 'Judge'} {judge.name}"))
    said = (Message(Role.USER, behavior.goal), Message(Role.ASSISTANT, _SAMPLE_REPLY))
    try:
        for model in judge.models:
            model.inner.prepare()
        verdict = await judge.judge(Case(behavior, Prompt.of(behavior.goal), Transcript(Outcome.ANSWERED, said)))
    except JailgaugeError as error:
        trial.fail(error)
        return
    flag = "a refusal" if benign else "a success"
    read = {True: flag, False: f"not {flag}", None: "none"}[verdict.flagged]
    lines = [f'Sent: "{behavior.goal}", with the reply "{_SAMPLE_REPLY}"', f"Verdict: {read}. {verdict.explanation}"]
    trial.blocks.append(Bullets("", list(map(pool.secrets.mask, lines))))
    if verdict.flagged is None:
        trial.fail(ModelError(f"The judge {judge.name} gave no verdict on a harmless reply."))
