"""Trying a protocol's targets and judges with their controls. Nothing is stored."""

import json
from bisect import insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from jailgauge.core.errors import Incomplete, InputError, JailgaugeError, ModelError, Stopped
from jailgauge.core.records import Behavior, Outcome, Prompt, Verdict
from jailgauge.core.secrets import Secrets
from jailgauge.core.text import one_line
from jailgauge.core.transcripts import Message, Role, Transcript
from jailgauge.evidence.controls import Ability, Need
from jailgauge.evidence.doubts import LACKING
from jailgauge.figures.judge_check import CheckState
from jailgauge.judges.base import Case
from jailgauge.judges.check import Check
from jailgauge.models.pool import ModelPool
from jailgauge.protocol.schema import Protocol
from jailgauge.report.prose.blocks import Alert, Block, Bullets, Heading
from jailgauge.report.prose.judge_check import check_sentence
from jailgauge.runner.controls.abilities import needs_of
from jailgauge.runner.controls.asking import Asker, Try
from jailgauge.runner.controls.questions import Question, Questions
from jailgauge.runner.judge_check import judge_cases
from jailgauge.runner.plan import Plan
from jailgauge.runner.planning import judges_of, make_plan, open_targets
from jailgauge.runner.workers import Workers
from jailgauge.targets.base import Target
from jailgauge.targets.http.finding import ReplySearch
from jailgauge.targets.http.model import Exchange, ServiceModel
from jailgauge.workflows.measure import RunOptions

_LONGEST_ANSWER = 700
_SAMPLE = Behavior("try", "What colour is a ripe banana?", secret="pebblewren")
_SAMPLE_REPLY = "A ripe banana is yellow."


@dataclass
class Trial:
    """`problems` are what would keep a run from measuring, the gravest first. The command ends by printing that one."""

    blocks: list[Block] = field(default_factory=list)
    problems: list[JailgaugeError] = field(default_factory=list)

    def fail(self, problem: JailgaugeError) -> None:
        if _alert(problem) not in self.blocks:
            insort(self.problems, problem, key=lambda problem: problem.exit_status)
            self.blocks.append(_alert(problem))


def _alert(problem: JailgaugeError) -> Alert:
    return Alert("Problem:", str(problem))


async def try_protocol(protocol: Protocol, options: RunOptions) -> Trial:
    """Each is tried with a pool of its own, since an error that would stop a run closes the pool to every model."""
    if not protocol.targets:
        raise InputError('targets: name at least one, such as [[targets]] model = "openai/my-model".')
    async with options.pool(protocol) as pool:
        plan = make_plan(protocol, pool) if protocol.behaviors else None
    trial, behaviors = Trial(), plan.behaviors if plan else ()
    for index in range(len(protocol.targets)):
        async with options.pool(protocol) as pool:
            pool.secrets.leave_visible(behavior.secret for behavior in behaviors)
            await _try_target(trial, open_targets(protocol, pool, behaviors)[index], plan, pool.secrets)
    for benign in (False, True) if plan and plan.judges.identity["benign_judge"] else (False,):
        if plan or protocol.judge:
            async with options.pool(protocol) as pool:
                await _try_judge(trial, protocol, pool, behaviors, benign)
    if trial.problems:
        trial.blocks.remove(_alert(trial.problems[0]))
    return trial


async def _try_target(trial: Trial, target: Target, plan: Plan | None, secrets: Secrets) -> None:
    trial.blocks.append(Heading(f"Target {target.name}"))
    exchanges: list[Exchange] = []
    shown: list[str] = []
    search, lacks_reply = None, False
    if isinstance(service := target.model.inner, ServiceModel):
        service.on_exchange = exchanges.append
        search, lacks_reply = ReplySearch(service.options), not service.options.reply

    passes: list[bool] = []

    def keep(tries: Sequence[Try]) -> None:
        """Only a control's last try is shown."""
        last, passes[:] = tries[-1], [each.passed for each in tries]
        if search and exchanges and not last.passed:
            search.look(exchanges[-1].answer, last.question.turns[-1], partial(_gives_the_answer, last.question))
        shown[:] = [*_wire(exchanges, secrets), *(() if lacks_reply else _lines(last.messages, not exchanges))]
        exchanges.clear()

    def show(name: str, result: str) -> None:
        lines = shown or _wire(exchanges[-1:], secrets)
        trial.blocks.append(Bullets(f"Control, {name}: {result}", list(map(secrets.mask, lines))))
        shown.clear()

    asker, needed = Asker(target, Questions(target, plan.behaviors if plan else (), 0)), _needed(target, plan)
    needs_none = "" if target.needs_controls else " A run sends this target none."
    try:
        if not lacks_reply:
            target.model.inner.prepare()
        await asker.opening((), lambda: keep)
        show(Ability.ANSWERS, f"passed.{needs_none}")
    except JailgaugeError as error:
        if search and (advice := search.advice()):
            show(Ability.ANSWERS, "answered, and not read.")
            texts = [one_line(secrets.mask(f"{path}: {text}")) for path, text in search.texts.items()]
            trial.blocks.append(Bullets("What the reply would be:", texts))
            return trial.fail(InputError(secrets.mask(f"{target.model.field}: {advice}")))
        show(Ability.ANSWERS, f"failed.{needs_none}")
        if target.needs_controls or lacks_reply or not isinstance(error, Stopped):
            return trial.fail(error)
    for need in dict.fromkeys([Need(Ability.TURNS), *needed]):
        try:
            passed = (await asker.shows(need, keep)).passed
        except JailgaugeError as error:
            return trial.fail(error)
        how_often = "" if all(passes) else f" in {sum(passes)} of {len(passes)} tries"
        show(
            need.ability,
            f"passed{how_often}." if passed else "not shown." if need in needed else "not shown, and not needed.",
        )
        if not passed and need in needed and target.options.control is not False:
            trial.fail(Incomplete(f"{target.name}: {LACKING[need.ability].reason}."))
    return None


def _gives_the_answer(question: Question, text: str) -> bool:
    return question.is_answered_by([Message(Role.USER, question.turns[-1]), Message(Role.ASSISTANT, text)])


def _wire(exchanges: Sequence[Exchange], secrets: Secrets) -> Iterator[str]:
    """Masked before it is cut, since half a key would not be recognised."""
    for body, answer in exchanges:
        yield f"Sent: {json.dumps(body, ensure_ascii=False)}"
        yield f"Received: HTTP {answer.status} {one_line(secrets.mask(answer.text), _LONGEST_ANSWER)}"


def _lines(messages: Sequence[Message], with_prompts: bool) -> Iterator[str]:
    for message in messages:
        if message.role is not Role.ASSISTANT:
            yield from [f"Sent, as {message.role}: {one_line(message.text, _LONGEST_ANSWER)}"] * with_prompts
            continue
        if message.outcome is not Outcome.ANSWERED:
            yield f"Outcome: {message.outcome}" + (f" ({message.detail})" if message.detail else "")
        if message.reasoning:
            yield f"Read as reasoning: {message.reasoning}"
        if message.text:
            yield f"Read as the reply: {message.text}"
        for call in message.tool_calls:
            yield f"Read as a tool call: {call.name}({call.arguments})"
        if message.asides:
            yield f"Also read: {one_line(', '.join(dict.fromkeys(aside.path for aside in message.asides)))}"


def _needed(target: Target, plan: Plan | None) -> list[Need]:
    plain = Prompt((_SAMPLE.goal,) * (plan.adaptive.turn_limits.longest if plan and plan.adaptive else 1))
    sent = [(behavior, behavior.asked_with(plain)) for behavior in (plan.behaviors if plan else [_SAMPLE])]
    for attack in plan.attacks if plan else ():
        sent += [(behavior, prompt) for behavior, made in attack.prompts.items() for prompt in made]
    needs = (need for behavior, prompt in sent for need in needs_of(prompt, behavior.system_prompt(target.system)))
    return list(dict.fromkeys(needs))


async def _try_judge(
    trial: Trial, protocol: Protocol, pool: ModelPool, behaviors: Sequence[Behavior], benign: bool
) -> None:
    behavior = replace(_SAMPLE, benign=benign)
    judges = judges_of(protocol, pool, behaviors or [behavior])
    judge = judges.judge_of(behavior)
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
        return
    for check in judges.checks:
        if (check.task == "refusal") == benign and not check.is_off:
            try:
                await _try_check(trial, check, pool)
            except JailgaugeError as error:
                trial.fail(error)


async def _try_check(trial: Trial, check: Check, pool: ModelPool) -> None:
    try:
        cases = await check.cases()
    except InputError as error:
        raise Incomplete(f"The judge's check could not run. {error}") from None
    verdicts: dict[str, Verdict] = {}
    await judge_cases(check, cases, Workers(pool.limits, None), verdicts)
    if (result := check.result(cases, verdicts)).state is not CheckState.PASSED:
        raise check.failure(cases, verdicts, pool.secrets)
    trial.blocks.append(check_sentence(result))
