package mronline.hook.evidence;

/** A method that code calls, or refers to. */
final class Call {
  final String owner;
  /** The name and descriptor, as in {@code exec(Ljava/lang/String;)Ljava/lang/Process;}. */
  final String selector;
  /** Whether the receiver's class picks the code that runs. */
  final boolean dispatched;

  Call(String owner, String selector, boolean dispatched) {
    this.owner = owner;
    this.selector = selector;
    this.dispatched = dispatched;
  }

  /** Stands for all constructors of a class that is made by reflection. */
  static Call constructorOf(String owner) {
    return new Call(owner, "<init>()V", false);
  }
}
