package mronline.hook.mapreduce;

import mronline.hook.yarn.MemoryWatch;

/** An ApplicationMaster's process: what it keeps, and garbage that a collection takes away. */
final class ModelJvm implements MemoryWatch.Memory {
  long keptMb = 230;
  long garbageMb = 300;
  int collections;

  @Override
  public long residentMb() {
    return keptMb + garbageMb;
  }

  @Override
  public void collect() {
    garbageMb = 0;
    collections++;
  }
}
