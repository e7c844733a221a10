package pywekamoea;

/** Holds the trainer outside the classifiers, so that a serialized classifier has no handle to Python. */
public final class Trainers {
  private static volatile Trainer current = new PythonProcess();

  private Trainers() {}

  /** A Python process that hosts this JVM trains in its own process. */
  public static void use(Trainer trainer) {
    current = trainer;
  }

  static Trainer current() {
    return current;
  }
}
