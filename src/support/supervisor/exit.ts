const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const tasks = new Set<() => void>();

function runTasks(): void {
  for (const task of tasks) task();
}

/** A signal that nobody handles ends Node with no "exit" event. One that the program handles is left to it. */
function onSignal(signal: NodeJS.Signals): void {
  // Other listeners may count the listeners too, so this one is removed first.
  process.off(signal, onSignal);
  if (process.listenerCount(signal) > 0) setImmediate(listen);
  else {
    runTasks();
    process.kill(process.pid, signal);
  }
}

function listen(): void {
  process.off("exit", runTasks);
  for (const signal of SIGNALS) process.off(signal, onSignal);
  if (tasks.size === 0) return;
  process.on("exit", runTasks);
  for (const signal of SIGNALS) process.prependListener(signal, onSignal);
}

/** Runs `task` if this process ends first. Returns the function that calls it off. */
export function atExit(task: () => void): () => void {
  if (tasks.add(task).size === 1) listen();
  return () => {
    if (tasks.delete(task) && tasks.size === 0) listen();
  };
}
