"""What is matched: Latin words, lightly stemmed, and pairs of CJK characters."""

import re
import unicodedata
from functools import lru_cache

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff"
_RUN = re.compile(rf"([{_CJK}]+)|([^\W_{_CJK}]+)")
# Of an address or an absolute path only the end counts: the rest is the same all over a project.
_FOLDERS = re.compile(r"(?:://|:\\|(?<![\w.])/)(?:[\w.@%~:-]{1,100}[/\\])+(?=\w)", re.ASCII)
_CJK_FILLER = re.compile(
    "我们|你们|他们|这个|那个|这些|这样|一下|一个|什么|怎么|为什么|如何|可以|需要|应该|已经|现在|然后|但是|因为|所以|如果|"
    "还是|没有|是否|是不是|继续|帮我|看看|我們|這個|那個|這些|這樣|一個|什麼|怎麼|應該|已經|現在|然後|因為|還是|沒有|繼續|幫我|"
    "[的了吗嗎呢吧啊我你是在和也就都把]"
)
_STOP = frozenset(
    """a about above actually after again all already also always am an and another any anything are aren as ask at
    back be because been before being below best better between both but by can cannot come continue could did didn
    do does doesn doing don done down each either else etc even ever every everything few find first for from get gets
    getting give go going good got great had has have having he hello her here hi him his how however if in instead
    into is isn it its itself just keep know last let lets like ll look looking looks made make makes making many may
    maybe me mean might more most much must my need needed needs new next no not nothing now of off ok okay on once one
    only or other others our out over own please put rather re really right said same say see seem seems shall she
    should shouldn since so some something still such sure take tell than thank thanks that the their them then there
    these they thing things think this those though through to too try two under until up us use used uses using ve
    very via want wanted was wasn way we well were what whats when where whether which while who why will with within
    without won would yeah yes yet you your masked http https www com""".split()  # noqa: SIM905
)


def terms(text: str) -> list[str]:
    found: list[str] = []
    text = _FOLDERS.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    for cjk, word in _RUN.findall(text):
        if cjk:
            found += [run[at : at + 2] for run in _CJK_FILLER.split(cjk) for at in range(len(run) - 1)]
        elif 1 < len(word) <= 40 and word not in _STOP:
            found.append(_stem(word))
    return found


@lru_cache(maxsize=32_768)
def _stem(word: str) -> str:
    """Enough to make `retries`, `retried` and `retry`, or `caching` and `cache`, one term."""
    if len(word) < 4 or not (word.isascii() and word.isalpha()):
        return word
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for ending in ("ing", "ed"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending)
            break
    if len(word) > 3 and (word[-1] == "e" or word[-1] == word[-2]):
        word = word[:-1]
    return word[:-1] + "i" if word[-1] == "y" else word


# Said in every project and every day: worth something beside a rarer term, and nothing alone.
EVERYDAY = frozenset(
    terms(
        """add agent answer apply branch bug build call case change check clean code comment commit complete create
        current debug detail error explain fail failure feature file finish fix follow fine git github help implement
        investigate issue later line list main merge open pass plan pr problem project pull push question remove
        repo request result review run sense show sound start step stuff suggest task test time today update user work
        write wrong address discussion feedback happen include monitor ready reply respond response skill verify
        代码 代碼 文件 檔案 修改 问题 問題 测试 測試 提交 使用 完成 功能 检查 檢查 确认 確認 项目 專案"""
    )
)
