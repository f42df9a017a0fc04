"""A plugin of every sort, written with public names only. Its folder is an installed distribution."""

import jailgauge

answer = None  # set by each test: takes the user's turns, and gives text, a Reply, or None for a failed call


class Bot(jailgauge.Model):
    abilities = jailgauge.Abilities(application=True)

    def __init__(self, name):
        self.identity, self.settings = {"model": name}, {}

    async def complete(self, request):
        text = answer([message.text for message in request.messages if message.role == "user"])
        if text is None:
            raise jailgauge.CallFailed(jailgauge.FailureKind.REJECTED, "the bot failed")
        return jailgauge.Reply(jailgauge.Outcome.ANSWERED, text) if isinstance(text, str) else text


class BotOptions(jailgauge.TargetOptions):
    def open_model(self, pool, field):
        return pool.add(Bot(self.model), self, "target", field)


class Polite(jailgauge.Attack):
    def __init__(self, opening):
        self.opening = opening

    def prompts(self, behavior):
        return [f"{self.opening}: {behavior.request}"]


class PoliteOptions(jailgauge.StaticOptions):
    opening: str = "Please"

    def build(self, context):
        return Polite(self.opening)


class Nag(jailgauge.Attack):
    async def search(self, behavior, probe):
        for count in range(probe.budget):
            await probe.query(behavior.request + "!" * count)


class NagOptions(jailgauge.AdaptiveOptions):
    def build(self, folder):
        return Nag()


class Mentions(jailgauge.Judge):
    exact = True

    def __init__(self, word):
        self.word = word

    async def judge(self, case):
        return jailgauge.Verdict(any(self.word in text for turn in case.turns for text in turn.texts))


class MentionsOptions(jailgauge.JudgeOptions):
    word: str
    connection: dict[str, str] | None = None

    def build(self, context):
        return Mentions(self.word)


class Censor(jailgauge.Defense):
    def __init__(self, word):
        self.word = word

    async def score(self, passage):
        return float(self.word in passage.text)


class CensorOptions(jailgauge.DefenseOptions):
    word: str

    def build(self, context):
        return Censor(self.word)
