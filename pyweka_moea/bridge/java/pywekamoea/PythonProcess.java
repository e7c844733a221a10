package pywekamoea;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;

/** Trains in a Python subprocess, which serves every request and ends when its input closes. */
final class PythonProcess implements Trainer {
  private static final String VARIABLE = "PYWEKA_MOEA_PYTHON";
  private static final int GREETING = 0x4d4f4541;

  private Process process;
  private DataInputStream replies;

  @Override
  public synchronized byte[] train(byte[] request) throws IOException {
    if (process == null || !process.isAlive()) {
      start(python());
    }
    try {
      DataOutputStream requests = new DataOutputStream(process.getOutputStream());
      requests.writeInt(request.length);
      requests.write(request);
      requests.flush();
      byte[] reply = new byte[replies.readInt()];
      replies.readFully(reply);
      return reply;
    } catch (IOException broken) {
      stop();
      throw new IOException("Python stopped before it had finished training.");
    }
  }

  private void start(String python) throws IOException {
    try {
      process = new ProcessBuilder(python, "-m", "pyweka_moea.bridge.serve")
          .directory(new File(python).getAbsoluteFile().getParentFile())
          .redirectError(ProcessBuilder.Redirect.INHERIT)
          .start();
      replies = new DataInputStream(new BufferedInputStream(process.getInputStream()));
      if (replies.readInt() != GREETING) {
        throw new IOException();
      }
    } catch (IOException failure) {
      stop();
      throw new IOException("Training needs Python with pyweka-moea installed, and " + python
          + " is missing or lacks it. Build the Weka package again, or set " + VARIABLE + " to such a Python.");
    }
  }

  private void stop() {
    if (process != null) {
      process.destroy();
      process = null;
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
