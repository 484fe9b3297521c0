// Runs ./Jenkinsfile's steps in the order that a declarative pipeline would. It is not Jenkins: it knows only
// the directives that the example uses, and fails on any other.
//
// Arguments: NAME=VALUE overrides a parameter or an entry of `environment`. The credential is in CREDENTIAL_USER
// and CREDENTIAL_PASSWORD, and is not masked. `input` waits for the file ./answer, and aborts unless it says yes.

def given = args.collectEntries { it.split('=', 2) as List }
def env = new HashMap(System.getenv())
def credential = [env.remove('CREDENTIAL_USER'), env.remove('CREDENTIAL_PASSWORD')]
def params = [:]
def locks = []
def agents = 0

/** The directives of a block, by name, each with its argument. */
class Directives {
    Map found = [:]

    def methodMissing(String name, arguments) { found[name] = arguments[-1] }

    static Map of(Closure block, List known) {
        def directives = new Directives()
        if (block) {
            block.delegate = directives
            block.resolveStrategy = Closure.DELEGATE_FIRST
            block()
            block.resolveStrategy = Closure.OWNER_ONLY // what is nested in it runs later, as steps
        }
        assert known.containsAll(directives.found.keySet())
        directives.found
    }
}

def onAgent = { Closure body ->
    agents++
    try { body() } finally { agents-- }
}

def stage = { String name, Closure block ->
    def own = Directives.of(block, ['when', 'options', 'agent', 'steps', 'stages', 'post'])
    def when = Directives.of(own.when, ['beforeAgent', 'beforeOptions', 'expression'])
    def wanted = { !when.expression || when.expression() }
    if (when.beforeOptions && !wanted()) return
    def held = locks.size()
    try {
        own.options?.call()
        if (!wanted()) return
        println "[stage] $name"
        def body = own.steps ?: own.stages
        def post = Directives.of(own.post, ['unsuccessful'])
        try {
            own.agent == 'any' ? onAgent(body) : body()
        } catch (failure) {
            post.unsuccessful?.call()
            throw failure
        }
    } finally {
        while (locks.size() > held) locks.removeLast().close()
    }
}

def steps = [
    env: env, params: params, none: 'none', any: 'any', scm: 'scm', stage: stage, node: onAgent,
    pipeline: { Closure block ->
        def own = Directives.of(block, ['agent', 'parameters', 'environment', 'stages'])
        assert own.agent == 'none'
        own.parameters()
        def entries = [env: env]
        own.environment.rehydrate(entries, entries, entries).call()
        entries.findAll { it.key != 'env' }.each { name, value -> env[name] = given[name] ?: value as String }
        own.stages()
    },
    booleanParam: { Map it -> params[it.name] = given[it.name]?.toBoolean() ?: it.defaultValue },
    lock: { Map it ->
        println "[lock] $it.resource"
        locks << new RandomAccessFile(new File(env.JENKINS_HOME, it.resource), 'rw').tap { channel.lock() }
    },
    script: { Closure body -> body() },
    checkout: { assert agents },
    timeout: { Map limit, Closure body -> body() },
    sleep: { Map it ->
        assert !agents && !locks
        println "[sleep] $it.time $it.unit, skipped"
    },
    input: { Map it ->
        assert !agents
        println "[input] $it.message"
        def answer = new File('answer')
        while (!answer.length()) Thread.sleep(100)
        if (answer.text != 'yes') throw new InterruptedException('aborted')
    },
    usernamePassword: { Map it -> [(it.usernameVariable): credential[0], (it.passwordVariable): credential[1]] },
    withCredentials: { List bindings, Closure body ->
        def variables = bindings.sum().findAll { it.value }
        env.putAll(variables)
        try { body() } finally { env.keySet().removeAll(variables.keySet()) }
    },
    sh: { step ->
        assert agents
        Map how = step instanceof Map ? step : [script: step]
        def builder = new ProcessBuilder('sh', '-xec', how.script as String).inheritIO()
        if (how.returnStdout) builder.redirectOutput(ProcessBuilder.Redirect.PIPE)
        builder.environment().tap { clear() }.putAll(env)
        def process = builder.start()
        def output = process.inputStream.text
        if (process.waitFor()) throw new IOException("script returned exit code ${process.exitValue()}")
        output
    },
]

new GroovyShell(new Binding(steps)).evaluate(new File('Jenkinsfile'))
println 'Finished: SUCCESS'
