# Every part on. A preset sets to false the method's switches that it turns off.
{}
