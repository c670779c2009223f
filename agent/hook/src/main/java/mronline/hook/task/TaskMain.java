package mronline.hook.task;

import mronline.hook.mapreduce.task.ChildWrapper;

/**
 * The main class on a task's command line. Its name must never change: an ApplicationMaster that started before an
 * upgrade can send its tasks the new jar.
 */
public final class TaskMain {
  private TaskMain() {}

  public static void main(String[] args) throws Throwable {
    ChildWrapper.main(args);
  }
}
