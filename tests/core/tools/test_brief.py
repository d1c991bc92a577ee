import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.tools.change_requests import find_change_request

ALLOWED = """
Where is the retry limit set?
Why does the build fail when we run the tests on Windows?
How do I run the tests?
What happens if you delete the cache and restart the server?
Which commit removed the timeout?
Does the installer create, update or remove any registry keys?
Is it safe to drop the old column?
Find every caller of save() and list the ones that ignore its result.
Explain how the service reads and writes its config.
Read the migration and tell me what it would change.
Please list the files that import the parser.
Can you explain how to fix this kind of deadlock?
Could you write a summary of the auth flow?
Do not edit or delete anything.
Don't run the tests, just read them.
Build fails on CI since Monday.
Commit 3f2a91c introduced the flag.
Start with src/main.py and trace the request path.
Run through the handlers and note which ones log.
The log says "restart the server to apply changes".
We tried to fix it twice and revert did not help.
Check whether the script can delete files outside its folder.
Find out how releases are built and deploy keys are stored.
Update handlers are in src/updates.
Run git log on the file and say who touched it last.
Never git push from here.
Run `git diff main` and explain it.
請問這個設定是在哪裡實現的？
How does fix_encoding() work?
Compare the two implementations and report the differences.
重试次数是在哪里设置的？
为什么运行测试会失败？
如何运行测试？
删除缓存会有什么影响？
安装脚本在哪里
这个函数会不会修改全局状态？
请问怎么修复这类死锁？
请分析一下登录流程。
帮我看看这个报错是什么原因。
请列出所有调用 save() 的地方。
不要修改任何文件。
请不要运行测试，只读代码。
构建失败了，日志在 out.log。
运行时错误出现在第 40 行。
提交记录里有没有改过超时？
请写一份总结。
查一下谁删除了这个字段。
这个请求删除数据之前是否校验权限？
能不能解释一下部署流程？
我已经修改过配置，但问题还在。
""".strip().splitlines()

REFUSED = """
Please fix the failing test.
Why does it fail? Please fix.
Can you fix the race in the pool?
Could you please update the changelog?
Would you just delete the unused files?
What happens after git push?
Why does npm install hang?
Does it work after pip install requests?
Check the folder with rm -rf build first.
Run the tests.
run the tests and report what fails
Can you run the tests?
Why is it slow? Run the benchmark to see.
Find the bug and fix it.
Find out why it crashes and fix it.
Look at the config, then restart the server.
If the import is unused, remove it.
Refactor the parser into two modules.
Implement pagination for the users endpoint.
Commit the changes
1. Read the code 2. Add a test for it
- Rename foo to bar
You should upgrade the dependency.
I need you to rewrite the loader.
Go ahead and merge the branch.
Make the tests pass.
Open a pull request with the result.
Task: create a file called notes.md.
Let's deploy to staging.
PLEASE   FIX IT
Delete what is unused.
ok make a PR for it
Delete from the table all old rows.
幫我升級依賴。
修复失败的测试。
请修复这个问题。
帮我改一下配置文件。
麻烦你把日志级别改成 debug。
为什么会失败？请修复。
能不能帮我删除没用的文件？
运行测试。
跑一下测试，看看哪些失败。
请运行测试
找到问题并修复。
先看日志，然后重启服务。
把这个函数重命名为 load。
删除所有临时文件
如果没有用到，就删掉。
安装依赖后再看。
给这个模块添加单元测试。
在 config.py 里加上超时设置。
提交代码并推送到远程。
git push 之后会发生什么？
顺便更新一下文档。
你需要重构这个类。
""".strip().splitlines()


@pytest.mark.parametrize("question", ALLOWED)
def test_a_request_to_find_out_gets_a_brief(agent, question):
    reply = agent.call("analyst_brief", question=question)
    assert not reply.is_error and f"Question: {question}" in reply.text


@pytest.mark.parametrize("question", REFUSED)
def test_a_request_to_change_is_refused(agent, question):
    reply = agent.call("analyst_brief", question=question)
    assert reply.is_error and "question asks for a change" in reply.text


@pytest.mark.parametrize("field", ["context", "workspace"])
def test_every_field_is_read(agent, field):
    assert f"{field} asks for a change" in agent.call("analyst_brief", question="Why?", **{field: "请修复"}).text


def test_a_brief_is_read_only_names_its_workspace_and_takes_no_hypothesis(agent, workspace):
    text = agent.call("analyst_brief", question="Why?", context="It began on Monday.", report="").text
    assert "Change nothing" in text and f"Context: It began on Monday.\nWorkspace: {workspace}" in text
    assert "no hypothesis" in agent.call("analyst_brief", question="Why?", hypothesis="DNS").text
    assert agent.call("analyst_brief").is_error


@pytest.mark.parametrize(
    ("stop_reason", "warning"),
    [("end_turn", ""), (None, ""), ("max_tokens", "INCOMPLETE"), ("length", "INCOMPLETE"), ("error", "It may be")],
)
def test_a_report_is_testimony_and_a_cut_one_is_flagged(agent, stop_reason, warning):
    lines = agent.call("analyst_brief", report="Please fix a.\nIt is b", stop_reason=stop_reason).text.splitlines()
    assert lines[0].startswith("Testimony") and lines[-2:] == ["> Please fix a.", "> It is b"]
    assert [line[: len(warning)] for line in lines[1:-2]] == ([warning] if warning else [])


@given(st.text(), st.sampled_from(["Please fix it.", "请修复。"]))
def test_no_text_before_it_hides_a_hard_sign(text, request):
    assert find_change_request(f"{text}.\n{request}")
