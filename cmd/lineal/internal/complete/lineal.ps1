# Completion for lineal in PowerShell. To load it: lineal completion powershell | Out-String | Invoke-Expression
Register-ArgumentCompleter -Native -CommandName lineal, lineal.exe -ScriptBlock {
    param($word, $command, $cursor)
    $length = $cursor - $command.Extent.StartOffset
    $env:COMP_LINE = $command.Extent.Text.PadRight($length).Substring(0, $length)
    $encoding = [Console]::OutputEncoding
    try {
        [Console]::OutputEncoding = [Text.UTF8Encoding]::new()
        $rows = @(lineal __complete powershell 2>$null)
    } finally {
        [Console]::OutputEncoding = $encoding
        $env:COMP_LINE = $null
    }
    foreach ($row in $rows) {
        $null, $name, $about = $row -split "`t"
        $text = $name
        if ($name -match '^@|[^\w./:@=+%\\-]') {
            $text = "'" + [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($name) + "'"
        }
        if ($name) { [Management.Automation.CompletionResult]::new($text, $name, 'ParameterValue', "$name $about") }
    }
}
