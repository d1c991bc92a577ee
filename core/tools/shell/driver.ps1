# Reads lines of "token base64(command)", runs the command, and answers "NUL token NUL code NUL directory NUL".
# The code ends in & while thread jobs run: they can print, and are no processes that dopt could see.
# An empty line stops the running command. Commands get a runspace of their own, so that this one can listen for it.
$utf8 = [Text.UTF8Encoding]::new($false)
[Console]::OutputEncoding = $utf8
$PSStyle.OutputRendering = 'PlainText'
$channel = [IO.StreamReader]::new([IO.Pipes.AnonymousPipeClientStream]::new('In', $env:DOPT_CHANNEL))
$env:DOPT_CHANNEL = $null
$out = [Console]::OpenStandardOutput()
$space = [runspacefactory]::CreateRunspace($Host, [initialsessionstate]::CreateDefault2())
$space.ThreadOptions = 'ReuseThread'
$space.Open()
$state = $space.SessionStateProxy
$state.SetVariable('ProgressPreference', 'SilentlyContinue')
# On one line, or PowerShell would quote it in the command's errors.
$run = @'
$LASTEXITCODE = 0; do { . ([scriptblock]::Create($__dopt.command + "`n`n`$__dopt.ok = `$?")) } while (0); $__dopt.finished = $true; $__dopt.threads = @(Microsoft.PowerShell.Core\Get-Job).Where{ $_.PSJobTypeName -eq 'ThreadJob' -and $_.State -in 'NotStarted', 'Running' }.Count
'@

$token, $code, $jobs = 'ready', 0, ''
$line = $channel.ReadLineAsync()
while ($true) {
    $answer = $utf8.GetBytes("`0$token`0$code$jobs`0$($state.Path.CurrentFileSystemLocation.ProviderPath)`0")
    $out.Write($answer, 0, $answer.Length)
    do {
        $request = $line.GetAwaiter().GetResult()
        if ($null -eq $request) { [Environment]::Exit(0) }
        $line = $channel.ReadLineAsync()
    } while (-not $request)
    $token, $encoded = $request.Split(' ')
    $call = @{ command = $utf8.GetString([Convert]::FromBase64String($encoded)); ok = $true; finished = $false }

    $faults = $null
    $null = [Management.Automation.Language.Parser]::ParseInput($call.command, [ref]$null, [ref]$faults)
    if ($faults) {
        foreach ($fault in $faults) { [Console]::WriteLine("line $($fault.Extent.StartLineNumber): $($fault.Message)") }
        $code = 'syntax'
        continue
    }

    $state.SetVariable('__dopt', $call)
    $shell = [powershell]::Create($space).AddScript($run)
    $shell.Commands.Commands[0].MergeMyResults('Error', 'Output')
    $running = $shell.AddCommand('Microsoft.PowerShell.Core\Out-Default').BeginInvoke()
    $stopped = [Threading.WaitHandle]::WaitAny(@($running.AsyncWaitHandle, ([IAsyncResult]$line).AsyncWaitHandle)) -eq 1
    $code = 1
    if ($stopped) { $shell.Stop() }
    else {
        try {
            $null = $shell.EndInvoke($running)
            $last = [int]$state.GetVariable('LASTEXITCODE')
            if (-not $call.finished) { return }  # `exit` has set the code that this process ends with
            $jobs = if ($call.threads) { '&' } else { '' }
            $code = if ($call.ok) { 0 } elseif ($last) { $last } else { 1 }
        }
        catch { [Console]::WriteLine("Exception: $(($shell.InvocationStateInfo.Reason ?? $_.Exception).Message)") }
    }
    $shell.Dispose()
}
