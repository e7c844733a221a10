package pywekamoea;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Trains in a Python subprocess, which serves every request and ends when its input closes.
 *
 * <p>The Explorer's Stop interrupts the thread that trains and, before Java 20, kills it. So only a thread of our own
 * touches the pipes, and it ends Python if the caller gives up: no half of a message is ever left for the next fit.
 */
final class PythonProcess implements Trainer {
  private static final String VARIABLE = "PYWEKA_MOEA_PYTHON";
  private static final int GREETING = 0x4d4f4541;
  private static final int POLL_MILLISECONDS = 2;

  private final ExecutorService courier = Executors.newSingleThreadExecutor(work -> {
    Thread thread = new Thread(work, "pyweka-moea courier");
    thread.setDaemon(true);
    return thread;
  });
  private Process process;
  private DataInputStream replies;

  @Override
  public byte[] train(byte[] request) throws Exception {
    Thread caller = Thread.currentThread();
    Future<byte[]> reply = courier.submit(() -> exchange(request, caller));
    try {
      return reply.get();
    } catch (InterruptedException stopped) {
      throw new InterruptedException("Training was stopped.");
    } catch (ExecutionException failure) {
      throw failure.getCause() instanceof Exception ? (Exception) failure.getCause() : failure;
    } finally {
      reply.cancel(true);
    }
  }

  private byte[] exchange(byte[] request, Thread caller) throws IOException, InterruptedException {
    byte[] reply = null;
    try {
      if (process == null || !process.isAlive()) {
        start(python(), caller);
      }
      reply = ask(request, caller);
      return reply;
    } finally {
      if (reply == null && process != null) {
        process.destroyForcibly();
        process = null;
      }
    }
  }

  private byte[] ask(byte[] request, Thread caller) throws IOException, InterruptedException {
    try {
      DataOutputStream requests = new DataOutputStream(process.getOutputStream());
      requests.writeInt(request.length);
      requests.write(request);
      requests.flush();
      byte[] reply = new byte[awaitNumber(caller)];
      replies.readFully(reply);
      return reply;
    } catch (IOException broken) {
      throw new IOException("Python stopped before it had finished training.");
    }
  }

  /** A read from a pipe cannot be interrupted, so it starts only when there is something to read. */
  private int awaitNumber(Thread caller) throws IOException, InterruptedException {
    while (replies.available() == 0 && process.isAlive()) {
      if (!caller.isAlive()) {
        throw new InterruptedException();
      }
      TimeUnit.MILLISECONDS.sleep(POLL_MILLISECONDS);
    }
    return replies.readInt();
  }

  private void start(String python, Thread caller) throws IOException, InterruptedException {
    try {
      // -P keeps Python from importing whatever lies in Weka's working folder.
      process = new ProcessBuilder(python, "-P", "-m", "pyweka_moea.weka.serve")
          .redirectError(ProcessBuilder.Redirect.INHERIT)
          .start();
      replies = new DataInputStream(new BufferedInputStream(process.getInputStream()));
      if (awaitNumber(caller) != GREETING) {
        throw new IOException();
      }
    } catch (IOException failure) {
      throw new IOException("Training needs Python with pyweka-moea installed, and " + python
          + " is missing or lacks it. Build the Weka package again, or set " + VARIABLE + " to such a Python.");
    }
  }

  /** The variable's Python, or else the one that built the Weka package. */
  private static String python() throws IOException {
    String named = System.getenv(VARIABLE);
    if (named != null && !named.isEmpty()) {
      return named;
    }
    try (InputStream stream = PythonProcess.class.getResourceAsStream("python.xml")) {
      if (stream == null) {
        throw new IOException("Training needs Python with pyweka-moea installed. Set " + VARIABLE
            + " to it, or install the package that `pyweka-moea weka-package` builds.");
      }
      Properties properties = new Properties();
      properties.loadFromXML(stream);
      return properties.getProperty("python");
    }
  }
}
