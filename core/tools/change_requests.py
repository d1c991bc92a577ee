"""Tells a request to change something from a request to find something out, in English and Chinese.

An explicit request ("please fix", "git push") counts anywhere. A bare verb counts only at the start of a clause.
"""

import re

_CHANGE = (
    "fix|repair|patch|edit|modify|change|update|upgrade|downgrade|bump|rewrite|refactor|implement|add|append|insert|"
    "remove|delete|drop|erase|wipe|purge|rename|move|replace|overwrite|create|write|save|commit|push|merge|rebase|"
    "revert|roll back|reset|install|uninstall|reinstall|deploy|publish|release|migrate|apply|restart|reboot|kill|"
    "disable|enable|turn (?:on|off)|clean up|correct|mend|get rid of|comment out|reformat|chmod|stash|truncate|"
    "make (?:it|them|the \\w+) (?:pass|work|green|compile)|make (?:the|a|this|these) (?:\\w+ )?(?:change|edit|fix)e?s?|"
    "(?:open|make|file|submit) (?:an?|the) (?:[\\w-]+ )?(?:pr|pull request|commit|branch|issue|release)|squash|amend|"
    "cherry-pick|address (?:the |all |any )?(?:[\\w-]+ )?(?:feedback|comments)|do the (?:\\w+ )?fix"
)
_ACT = f"{_CHANGE}|re-?run|run|execute|launch|start|stop|build|rebuild|compile|format|generate|regenerate|set|copy|send"
_READ_ONLY = "e?grep|rg|ls|cat|git (?:log|diff|show|blame|status)"
# With these words after it, a verb asks only for words or for looking: "write a summary", "run through the code".
_HARMLESS = (
    r"(?! (?:me |up |down )?(?:an? |the |your )?(?:short |brief |full |clear )?(?:summary|report|list|overview|"
    r"explanation|answer|analysis|findings|timeline|picture|line numbers|citations)\b| me\b)"
    r"(?!(?:(?<=run)|(?<=start)|(?<=stop)|(?<=move)(?<!remove)|(?<=set)(?<!reset)) "
    rf"(?:through|by|with|from|at|on|aside|after|once|when|{_READ_ONLY})\b)"
)
# "Build fails on CI" and "Commit 3f2a broke it" are statements that open with a noun.
_STATEMENT = (
    r"(?! (?:(?!(?:the|an?|all|any|it|this|that|these|those|what\w*|every\w*|and)\b)[\w#./-]++ ){0,2}"
    r"(?:is|are|was|were|has|have|had|does|did|fails?|failed|broke|breaks|passes|passed|takes|took|seems?|looks|"
    r"shows?|says?|crashes|crashed|hangs|works|worked|returns|introduced|added|changed|removed|lives?|went)\b)"
)
_ASKING = r"(?:please|pls|kindly|go ahead and|(?:can|could|would|will) you|i (?:want|need|would like|'d like) you to)"
_FILLERS = (
    r"(?:(?:please|ok|okay|yes|yeah|also|just|then|now|first|next|finally|"
    r"quickly|simply|go|and|so|try to|try and|help me)[ ,]++)"
)
_NOT_AFTER = r"(?<!not )(?<!n't )(?<!never )(?<!without )(?<!no )"

_ZH_CHANGE = (
    "修复|修好|修正|修改|修一下|修掉|改(?![动变进])|更改|更新|升级|降级|重写|重构|实现|添加|新增|增加|加上|加个|"
    "加一个|补上|删|移除|去掉|清空|清理|清除|重命名|移动|替换|覆盖|创建|新建|写入|编写|写(?=[一个])|保存|提交|推送|"
    "合并|回滚|回退|还原|重置|安装|装上|卸载|部署|发布|上线|迁移|应用(?=[这该此补])|重启|杀掉|禁用|启用|关闭|关掉|"
    "注释掉|格式化"
)
_ZH_ACT = f"{_ZH_CHANGE}|运行(?!时)|执行|跑|启动|停止|停掉|构建|编译|生成|设置|设为|复制|发送"
_ZH_HARMLESS = r"(?!一?[份个下]?(?:简短的?)?(?:总结|摘要|报告|概述))"
# "安装脚本在哪里" and "构建失败了" use the verb as a noun.
_ZH_NOUN = (
    r"(?![^，,]{0,6}(?:(?:失败|报错|出错|成功|很慢|太慢|超时)(?:了|$)|时会)|"
    r"[了过的后前时]|记录|历史|逻辑|流程|方式|原理|细节)"
)
_ZH_ASKING = (
    r"(?:(?<![申邀])请(?![问求])你?|帮我|帮忙|麻烦你?|给我|替我|你来|务必|能不能|能否|可不可以|你(?:能|可以|需要|应该))"
)
_ZH_FILLERS = r"(?:帮我|帮忙|然后|接着|之后|最后|首先|并且|顺便|顺手|直接|马上|立即|现在|重新|尽快|[先再并就去也])"

_EXPLICIT_REQUEST = re.compile(
    rf"{_NOT_AFTER}\b(?:git (?:push|reset --hard|clean -\w*f)|force[- ]push|"
    r"(?:npm|pnpm|yarn|bun|pip3?|pipx|uv|uv pip|poetry|cargo|gem|go|brew|apt|apt-get|dnf|yum|apk|conda|winget|choco)"
    r" (?:-\S+ )?(?:install|uninstall|add|publish)|npm i|docker push|terraform (?:apply|destroy)|"
    r"kubectl (?:apply|delete)|rm -\w*[rf]\w*|sed -i|drop (?:table|database))\b|"
    rf"\b{_ASKING},? {_FILLERS}{{0,3}}(?:{_CHANGE})\b(?!-){_HARMLESS}|"
    rf"(?<![不别勿]){_ZH_ASKING}{_ZH_FILLERS}{{0,3}}(?:[把将][^，,。？?]{{1,40}}?(?:{_ZH_CHANGE})(?![的了过])|"
    rf"(?:{_ZH_CHANGE}){_ZH_HARMLESS})"
)
_IMPERATIVE = re.compile(
    rf"{_FILLERS}{{0,3}}(?:(?:{_ASKING}|you (?:should|must|need to|can|may|have to)|let'?s|feel free to|"
    rf"(?:be|make) sure to|remember to|don't forget to|your (?:job|task) is to),? {_FILLERS}{{0,3}})?"
    rf"(?!(?:run|build|format|start|set|copy)$)(?:{_ACT})(?= |$){_HARMLESS}{_STATEMENT}|"
    r"git (?:commit|merge|rebase|checkout|stash|revert|add|reset)\b"
)
_ZH_IMPERATIVE = re.compile(
    rf"{_ZH_FILLERS}{{0,3}}{_ZH_ASKING}?{_ZH_FILLERS}{{0,3}}"
    rf"(?:[把将][^，,]{{1,40}}?|给[^，,]{{1,20}}?|在[^，,]{{1,30}}?[里中上下])?(?:{_ZH_ACT}){_ZH_HARMLESS}{_ZH_NOUN}"
)
_ADDRESSED = re.compile(rf"{_FILLERS}{{0,3}}{_ASKING}\b|{_ZH_FILLERS}{{0,3}}{_ZH_ASKING}")
_QUESTION = re.compile(
    r"\b(?:why|how|what|when|where|which|who|whether)\b|^(?:is|are|was|were|does|did|has|should|can|could|would|will)\b|"
    r"^do (?:i|we|you|they|the)\b|为什么|为何|怎么|怎样|如何|什么|哪|谁|是否|是不是|会不会|有没有|多少|多久|[吗呢]$"
)
_DESCRIBING = re.compile(r"\b(?:not|never|don't|i|we|they|it|users?|to|that|will|can)\b|不要|不用|不得|[别勿我会]")
_SENTENCE = re.compile(r"(?:[^.!?;\n。！？；]|[.!?](?=\w))++[?？]?")
_CLAUSE = re.compile(
    r"([,:，：] ?(?:and |but )?| [-–—] | (?:and then|and|then|or) |"
    r"然后|并且|并(?![发行不没非未])|顺便|后再?(?=[把将删修提]))"
)
_QUOTED = re.compile(r"```.*?```|`[^`\n]{1,200}`|\"[^\"\n]{1,200}\"|“[^“”\n]{1,200}”|「[^「」\n]{1,200}」", re.DOTALL)

# Traditional characters in the words above, and the typographic apostrophe.
_PAIRS = (
    "請请 幫帮 煩烦 給给 來来 務务 應应 該该 復复 級级 寫写 構构 實实 現现 個个 補补 刪删 動动 換换 蓋盖 創创 編编 "
    "併并 並并 滾滚 還还 裝装 載载 發发 佈布 線线 遷迁 這这 啟启 殺杀 關关 閉闭 註注 釋释 運运 執执 時时 譯译 設设 "
    "為为 製制 後后 著着 順顺 將将 裡里 麼么 嗎吗 誰谁 會会 沒没 問问 別别 總总 結结 報报 敗败 錯错 過过 記记 錄录 "
    "變变 進进 ’'"
)
_TO_SIMPLIFIED = {ord(pair[0]): pair[1] for pair in _PAIRS.split()}


def find_change_request(text: str) -> str | None:
    """The words that ask for a change, if any do."""
    text = re.sub(r"[^\S\n]+", " ", text.lower().translate(_TO_SIMPLIFIED))
    if explicit := _EXPLICIT_REQUEST.search(text):
        return explicit[0]
    for sentence in _SENTENCE.findall(_QUOTED.sub(_unquoted, text)):
        if request := _imperative_in(sentence):
            return request
    return None


def _unquoted(quoted: re.Match[str]) -> str:
    """Quoted words are no request, so they become "it"; a read-only command becomes "ls", which "run" may take."""
    return "ls" if re.match(rf".(?:{_READ_ONLY})\b", quoted[0]) else "it"


def _imperative_in(sentence: str) -> str | None:
    has_question_mark = sentence.endswith(("?", "？"))
    parts = _CLAUSE.split(sentence.strip(" ?？-*•>#)0123456789、"))
    in_question = describing = False
    for conjunction, clause in zip(["", *parts[1::2]], parts[::2], strict=True):
        clause = clause.strip()
        # "How does it build and run the tests" goes on with the question; ", then fix it" leaves it.
        continues = (in_question or describing) and conjunction.strip() in ("and", "or", ",", "并", "并且")
        continues = continues or (
            in_question and has_question_mark and not re.search("then|然后|顺便", conjunction + clause[:5])
        )
        continues = continues and (
            has_question_mark or not re.fullmatch(r"\w+ (?:it|them)", clause)
        )  # "see why it fails and fix it"
        question = _QUESTION.search(clause)
        found = _IMPERATIVE.match(clause) or (None if question else _ZH_IMPERATIVE.match(clause))
        if found and (_ADDRESSED.match(clause) or not continues):
            return clause[: found.end() + 30]
        conditional = clause.startswith(("if ", "when ", "once ", "after ", "如果", "若")) and not has_question_mark
        in_question = (in_question or bool(question)) and not conditional
        describing = (describing or bool(_DESCRIBING.search(clause))) and not conditional
    return None
